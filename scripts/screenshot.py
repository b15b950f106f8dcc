#!/usr/bin/env python3
"""Draws docs/workbench.png and docs/workbench.gif from the real workbench, running the demo in a pseudo-terminal.

Usage: screenshot.py [AFFECTID]. It needs `pip install pyte pillow`, and the DejaVu Sans Mono fonts.
"""

import os
import pty
import select
import subprocess
import sys
import tempfile
import termios
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyte
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parents[1]
SIZE = (140, 38)
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 10, 20, 16
DARK = ("#d0d0d0", "#101010")
# The keys of each frame, and the seconds that it stays.
STORY = [("", 3), (" ", 2), ("u", 1.5), ("]", 1.5), ("a", 2), ("n", 2), ("2", 3), ("8", 3.5), ("3", 3.5), ("6", 2.5)]
STILL = 5
# The column and row of each dot of a Braille character, by bit.
DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


def screens(
    command: Sequence[str], environment: Mapping[str, str], size: tuple[int, int], keys: Sequence[str], quiet: float
) -> Iterator[Any]:
    """The screen after each of the keys, once it has not changed for `quiet` seconds."""
    screen = pyte.Screen(*size)
    stream = pyte.ByteStream(screen)
    terminal, line = pty.openpty()
    termios.tcsetwinsize(line, size[::-1])
    environment = {"TERM": "xterm-256color", "LANG": "C.UTF-8", **environment}
    with subprocess.Popen(command, stdin=line, stdout=line, env=environment, start_new_session=True) as child:
        select.select([terminal], [], [], 60)
        for key in keys:
            os.write(terminal, key.encode())
            while select.select([terminal], [], [], quiet)[0]:
                stream.feed(os.read(terminal, 65536))
            yield screen
        child.terminate()


def colour(name: str, default: str) -> str:
    return default if name == "default" else f"#{name}"


def draw(screen: Any, colours: tuple[str, str] = DARK) -> Any:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ("", "-Bold")]
    picture = Image.new("RGB", (screen.columns * CELL_WIDTH, screen.lines * CELL_HEIGHT))
    pen = ImageDraw.Draw(picture)
    for row in range(screen.lines):
        for column in range(screen.columns):
            cell, x, y = screen.buffer[row][column], column * CELL_WIDTH, row * CELL_HEIGHT
            ink, paper = colour(cell.fg, colours[0]), colour(cell.bg, colours[1])
            if cell.reverse:
                ink, paper = paper, ink
            pen.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), fill=paper)
            # The font has no Braille, and its blocks do not fill a cell.
            if "\u2800" <= cell.data <= "\u28ff":
                for bit, (across, down) in enumerate(DOTS):
                    left, top = x + 1 + across * CELL_WIDTH // 2, y + 1 + down * CELL_HEIGHT // 4
                    if ord(cell.data) >> bit & 1:
                        pen.rectangle((left, top, left + 2, top + 2), fill=ink)
            elif cell.data in ("▀", "▄"):
                top = y + (CELL_HEIGHT // 2 if cell.data == "▄" else 0)
                pen.rectangle((x, top, x + CELL_WIDTH - 1, top + CELL_HEIGHT // 2 - 1), fill=ink)
            else:
                pen.text((x, y), cell.data, fill=ink, font=fonts[cell.bold])
    return picture


def main() -> None:
    binary = str(Path(sys.argv[1]).resolve() if len(sys.argv) > 1 else ROOT / "target/release/affectid")
    with tempfile.TemporaryDirectory() as home:
        os.chdir(home)
        frames = [draw(screen) for screen in screens([binary], {"HOME": home}, SIZE, [key for key, _ in STORY], 2)]
    frames[STILL].save(ROOT / "docs/workbench.png", optimize=True)
    durations = [1000 * seconds for _, seconds in STORY]
    frames = [frame.quantize(64, dither=Image.Dither.NONE) for frame in frames]
    frames[0].save(ROOT / "docs/workbench.gif", save_all=True, append_images=frames[1:], duration=durations, loop=0)


if __name__ == "__main__":
    main()
