#!/usr/bin/env python3
"""Draws docs/workbench.png from the real workbench, running the demo in a pseudo-terminal.

It needs a release build, `pip install pyte pillow`, and the DejaVu Sans Mono fonts.
"""

import os
import pty
import select
import subprocess
import tempfile
import termios
from pathlib import Path
from typing import Any

import pyte
from PIL import Image, ImageDraw, ImageFont

ROOT = Path(__file__).resolve().parents[1]
COLUMNS, ROWS = 140, 46
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE = 12, 24, 20
INK, PAPER = "#d0d0d0", "#101010"
KEYS = ["n"]
# The column and row of each dot of a Braille character, by bit.
DOTS = [(0, 0), (0, 1), (0, 2), (1, 0), (1, 1), (1, 2), (0, 3), (1, 3)]


def capture(home: str) -> Any:
    screen = pyte.Screen(COLUMNS, ROWS)
    stream = pyte.ByteStream(screen)
    terminal, line = pty.openpty()
    termios.tcsetwinsize(line, (ROWS, COLUMNS))
    environment = {"HOME": home, "TERM": "xterm-256color", "LANG": "C.UTF-8"}
    command = [ROOT / "target/release/affectid"]
    with subprocess.Popen(command, stdin=line, stdout=line, cwd=home, env=environment, start_new_session=True) as child:
        for key in [*KEYS, "q"]:
            while select.select([terminal], [], [], 2)[0]:
                stream.feed(os.read(terminal, 65536))
            os.write(terminal, key.encode())
        child.wait()
    return screen


def colour(name: str, default: str) -> str:
    return default if name == "default" else f"#{name}"


def draw(screen: Any) -> Any:
    fonts = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", FONT_SIZE) for weight in ("", "-Bold")]
    picture = Image.new("RGB", (COLUMNS * CELL_WIDTH, ROWS * CELL_HEIGHT))
    pen = ImageDraw.Draw(picture)
    for row in range(ROWS):
        for column in range(COLUMNS):
            cell, x, y = screen.buffer[row][column], column * CELL_WIDTH, row * CELL_HEIGHT
            ink, paper = colour(cell.fg, INK), colour(cell.bg, PAPER)
            if cell.reverse:
                ink, paper = paper, ink
            pen.rectangle((x, y, x + CELL_WIDTH - 1, y + CELL_HEIGHT - 1), fill=paper)
            # The font has no Braille.
            if "\u2800" <= cell.data <= "\u28ff":
                for bit, (across, down) in enumerate(DOTS):
                    left, top = x + 1 + across * CELL_WIDTH // 2, y + 1 + down * CELL_HEIGHT // 4
                    if ord(cell.data) >> bit & 1:
                        pen.rectangle((left, top, left + 2, top + 2), fill=ink)
            else:
                pen.text((x, y), cell.data, fill=ink, font=fonts[cell.bold])
    return picture


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        draw(capture(folder)).save(ROOT / "docs/workbench.png", optimize=True)
