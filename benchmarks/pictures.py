"""Draw the pictures of docs/images/ from the scripted scene. It needs chromium and pngquant on PATH.

Run as `python benchmarks/pictures.py`. With a FOLDER, it draws every page there instead: light, dark and phone.
"""

import io
import os
import pty
import subprocess
import sys
import tempfile
import termios
from contextlib import suppress
from pathlib import Path

import scene
from playwright.sync_api import Browser
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text
from support.browser import chromium
from support.project import Project

IMAGES = Path(__file__).parents[1] / "docs" / "images"
LABEL = "A scripted scene: scripted agents, made-up costs, no model."
LOOKS = {"light": ("light", 1180, 800), "dark": ("dark", 1180, 800), "phone": ("light", 390, 800)}
KEPT = ("overview-light", "run-dark", "cost-light", "terminal-digest", "terminal-cost", "terminal-status")
COLUMNS = 100
INKS = [tuple(bytes.fromhex(ink)) for ink in ("232529", "f28b84", "62c48d", "e4b25b", "7d96f5", "bea0e6", "6ec3cd")]
THEME = TerminalTheme((19, 20, 22), (226, 227, 230), [*INKS, (226, 227, 230)], [(151, 154, 162), *INKS[1:], (255,) * 3])
TERMINAL = """<body style="margin:0;background:{background};color:{foreground}">
<pre style="margin:0;padding:22px 26px;font:13px/1.5 'JetBrains Mono',monospace;
font-variant-ligatures:none">{code}</pre>"""
STAMP = "label => { document.querySelector('footer').textContent = label }"


def in_terminal(project: Project, *args: str) -> str:
    screen, device = pty.openpty()
    termios.tcsetwinsize(device, (50, COLUMNS))
    command, env, drawn = [sys.executable, "-m", "loopwright", *args], project.user.env | {"TERM": "xterm"}, b""
    with subprocess.Popen(command, cwd=project.path, env=env, stdin=device, stdout=device, stderr=device):
        os.close(device)
        with suppress(OSError):
            while chunk := os.read(screen, 4096):
                drawn += chunk
    os.close(screen)
    return drawn.decode().replace("\r\n", "\n")


def draw_terminals(browser: Browser, project: Project, held: str, folder: Path, wanted: tuple[str, ...]) -> None:
    page = browser.new_page(viewport={"width": 850, "height": 100}, device_scale_factor=1.5)
    for args in (["status", "-n", "5"], ["inbox"], ["show", held], ["cost", "--days", "7"], ["digest"]):
        if not wanted or f"terminal-{args[0]}" in wanted:
            console = Console(record=True, file=io.StringIO(), width=COLUMNS)
            said = f"\x1b[2m# {LABEL}\x1b[0m\n$ loopwright {' '.join(args)}\n{in_terminal(project, *args)}"
            assert str(project.user.root) not in said
            console.print(Text.from_ansi(said.rstrip()))
            page.set_content(console.export_html(theme=THEME, code_format=TERMINAL, inline_styles=True))
            page.screenshot(path=folder / f"terminal-{args[0]}.png", full_page=True)


def draw_pages(browser: Browser, address: str, paths: dict[str, str], folder: Path, wanted: tuple[str, ...]) -> None:
    for look, (scheme, width, height) in LOOKS.items():
        size = {"width": width, "height": height}
        page = browser.new_page(color_scheme=scheme, viewport=size, device_scale_factor=1.5 if wanted else 1)
        page.goto(address)
        home = page.url
        for name, path in paths.items():
            if not wanted or f"{name}-{look}" in wanted:
                page.goto(home + path)
                if wanted:
                    page.evaluate(STAMP, LABEL)
                assert page.evaluate("document.documentElement.scrollWidth") <= width, f"{name} is too wide"
                page.screenshot(path=folder / f"{name}-{look}.png", full_page=True, animations="disabled")
        page.close()


def main() -> None:
    folder, wanted = (Path(sys.argv[1]), ()) if sys.argv[1:] else (IMAGES, KEPT)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as root, chromium() as browser:
        project = scene.build(Path(root).resolve())
        server = project.start("ui")
        try:
            runs = {run["outcome"]: run["run"] for run in reversed(project.run("status", "--json", "-n", "5").json)}
            held = runs["needs_approval"]
            paths = {
                "overview": "",
                "run": f"runs/{held}",
                **{name: name for name in ("inbox", "digest", "runs", "cost")},
            }
            paths |= {"blocked": f"runs/{runs['blocked']}", "verified": f"runs/{runs['verified']}"}
            paths |= {"live": f"runs/{runs[None]}", "diff": f"runs/{held}/diff?attempt=1", "missing": "runs/none"}
            paths |= {"call": f"runs/{held}/calls/1-maker-1"}
            draw_pages(browser, server.stdout.readline().strip(), paths, folder, wanted)
            draw_terminals(browser, project, held, folder, wanted)
        finally:
            project.run("stop", "--all")
            server.terminate()
    for name in wanted:
        subprocess.run(
            ["pngquant", "--force", "--nofs", "--strip", "--ext", ".png", folder / f"{name}.png"], check=True
        )


if __name__ == "__main__":
    main()
