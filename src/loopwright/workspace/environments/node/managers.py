"""What npm, pnpm and yarn each need in order to work under confinement."""

import json
import os
import re
from pathlib import Path

from loopwright.workspace import files
from loopwright.workspace.environments.base import contents
from loopwright.workspace.environments.node.manifests import read_json, read_text

INSTALL = {
    "npm": ("npm", "install", "--no-audit", "--no-fund", "--include=dev"),
    "pnpm": ("pnpm", "install", "--no-frozen-lockfile", "--config.confirmModulesPurge=false"),
    "yarn": ("yarn", "install"),
}
LOGIN = re.compile(rb"(?i)^[^=]*(_auth|password|token|\bkey\b)|://\S+@|\$\{")


def variables(tool: str, project: Path, private: Path, cache: Path) -> dict[str, str]:
    # nyc's spawn-wrap would write its shims to the home folder.
    env = {"npm_config_update_notifier": "false", "SPAWN_WRAP_SHIM_ROOT": str(cache)}
    if tool == "pnpm":
        # A hard link would let a write to `node_modules` reach the store.
        settings = {"store_dir": str(cache / "pnpm"), "package_import_method": "copy"}
        env |= {f"{prefix}_config_{key}": value for prefix in ("npm", "pnpm") for key, value in settings.items()}
        env["pnpm_config_verify_deps_before_run"] = "false"
    elif tool == "yarn":
        env |= {"YARN_GLOBAL_FOLDER": str(private / "yarn"), "YARN_ENABLE_IMMUTABLE_INSTALLS": "false"}
        if not _is_berry(project):  # whose cache holds the very code that runs, and may be committed
            env["YARN_CACHE_FOLDER"] = str(cache / "yarn")
            preload = json.dumps(str(Path(__file__).with_name("yarn_classic.cjs")), ensure_ascii=False)
            env["NODE_OPTIONS"] = f"{os.environ.get('NODE_OPTIONS', '')} --require {preload}".strip()
    return env


def public_npmrc(project: Path, target: Path) -> Path:
    """The user's registry settings without their tokens. The project's own file is often not tracked."""
    sources = [Path(os.environ.get("NPM_CONFIG_USERCONFIG") or Path.home() / ".npmrc"), project / ".npmrc"]
    lines = [line for source in sources for line in contents(source).splitlines() if not LOGIN.search(line)]
    if contents(target) != (public := b"\n".join([*lines, b""])):
        files.write(target, public)
    return target


def adopt_pnpm_store(project: Path, cache: Path) -> None:
    """pnpm refuses to add to a `node_modules` that came from another store."""
    record = project / "node_modules/.modules.yaml"
    before = read_text(record)
    ours = str(cache / "pnpm")
    after = re.sub(r'(storeDir"?: ).*(/v\d+)"?', lambda found: found[1] + json.dumps(ours + found[2]), before)
    if after != before:
        files.write(files.inside(project, "node_modules/.modules.yaml"), after.encode())


def is_plug_and_play(project: Path) -> bool:
    linker = re.search(r"(?m)^nodeLinker:\W*([\w-]+)", read_text(project / ".yarnrc.yml"))
    is_default = _is_berry(project) and not linker and not (project / "node_modules/.yarn-state.yml").exists()
    return is_default or bool(linker and linker[1] == "pnp")


def lend_archives(theirs: Path, ours: Path, private: Path) -> None:
    """Plug'n'Play runs packages from the archives in its cache. With the user's, the install needs no network."""
    package_map = read_text(theirs / ".pnp.cjs") + read_text(theirs / ".pnp.data.json")
    for location in set(re.findall(r'"packageLocation": "([^"]+?\.zip)/', package_map)):
        if (archive := Path(os.path.normpath(theirs / location))).is_file():
            is_local = archive.is_relative_to(theirs)
            home, path = (ours, archive.relative_to(theirs)) if is_local else (private, f"yarn/cache/{archive.name}")
            if not (target := files.inside(home, str(path))).exists():
                files.write(target, archive.read_bytes())


def _is_berry(project: Path) -> bool:
    declared = str(read_json(project / "package.json").get("packageManager", ""))
    return bool(re.match(r"yarn@(?!1\.)", declared)) or "\n__metadata:" in read_text(project / "yarn.lock")
