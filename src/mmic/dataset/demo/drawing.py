"""Drawing the demo's pictures."""

import random
import textwrap

from PIL import Image, ImageDraw, ImageFont

# Header, background, bubble and ink.
THEMES = [
    ("#0b6b5c", "#e9e2d8", "#d8f5c4", "#111111"),
    ("#2a6fdb", "#eef0f4", "#ffffff", "#111111"),
    ("#23303a", "#0d151b", "#23303a", "#e8ecef"),
]


def screenshot(message: str, seed: int, width: int = 480) -> Image.Image:
    chance = random.Random(seed)
    header, background, bubble, ink = chance.choice(THEMES)
    small, large = ImageFont.load_default(16), ImageFont.load_default(24)
    body = textwrap.fill(message, 32)
    bottom = 170 + 32 * (body.count("\n") + 1)
    picture = Image.new("RGB", (width, bottom + chance.randrange(60, 200)), background)
    draw = ImageDraw.Draw(picture)
    draw.rectangle((0, 0, width, 90), header)
    draw.text((16, 8), f"{chance.randrange(24):02}:{chance.randrange(60):02}", "white", small)
    draw.text((width - 60, 8), f"{chance.randrange(5, 100)}%", "white", small)
    draw.text((16, 46), chance.choice(["Neighbours", "Cousins", "Book club"]), "white", large)
    draw.rounded_rectangle((14, 110, width - 20, bottom), 14, bubble)
    draw.text((28, 120), "Forwarded", ink, small)
    draw.multiline_text((28, 150), body, ink, large, spacing=8)
    return picture


def scene(seed: int, garish: bool) -> Image.Image:
    """Patches of colour that stand in for a photograph."""
    chance = random.Random(seed)
    low, high = (0, 256) if garish else (60, 190)
    patches = bytes(chance.randrange(low, high) for _ in range(16 * 12 * 3))
    return Image.frombytes("RGB", (16, 12), patches).resize((320, 240), Image.Resampling.BICUBIC)
