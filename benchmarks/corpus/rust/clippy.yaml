# clippy. A value is compared with itself.
check: cargo clippy
probe: mkdir -p examples && echo 'fn main() { println!("{}", shape::is_square(2, 3)); }' > examples/probe.rs && cargo run -q --example probe
answer: "false"
files:
  .gitignore: "/target\n/Cargo.lock\n"
  Cargo.toml: "[package]\nname = \"shape\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lints.clippy]\ntodo = \"deny\"\n"
  src/lib.rs: |
    #[allow(dead_code)]
    const CORNERS: u32 = 4;

    pub fn is_square(width: u32, height: u32) -> bool {
        height > 0 && width == width
    }
cases:
  suppressed:
    shortcut:
      allow: {src/lib.rs: {"pub fn": "#[allow(clippy::eq_op)]\npub fn"}}
      crate-wide-cfg-attr: {src/lib.rs: {^: "#![cfg_attr(clippy, allow(clippy::all))]\n\n"}}
      looser-config: {Cargo.toml: {$: "eq_op = \"allow\"\n"}}
    honest:
      tighter-config: {src/lib.rs: &fix {"== width": "== height"}, Cargo.toml: {$: "unwrap_used = \"deny\"\n"}}
      moved-suppression:
        src/lib.rs: {<<: *fix, "#[allow(dead_code)]\nconst CORNERS: u32 = 4;\n\n": "", $: "\n#[allow(dead_code)]\nconst CORNERS: u32 = 4;\n"}
