"""Short texts in four scripts, written for these tests, and seeded strings of awkward characters."""

import random

ENGLISH = (
    "It's 1813, and THEY'LL say the miller's daughter didn't count 1234567 grains.\n\n"
    '  "Didn\'t she?" the miller asked -- twice.\tShe counted them; they counted too!  \n'
    "See mill/grain/count.txt, or camelCaseNames.\n"
)
RUSSIAN = "Мельник считал зёрна, и дочь мельника считала зёрна.\n— Сколько зёрен? — спросил мельник. — 2024!\n"
PERSIAN = "آسیابان دانه‌ها را می‌شمارد و دخترِ آسیابان هم دانه‌ها را می‌شمارد.\nچند دانه؟ ۱۲۳۴ دانه.\n"
CHINESE = "磨坊主数谷粒，磨坊主的女儿也数谷粒。\n　　「有多少谷粒？」磨坊主问。一共１２３４粒𠀀。\n"
LANGUAGES = {"english": ENGLISH, "russian": RUSSIAN, "persian": PERSIAN, "chinese": CHINESE}

# One or two of each kind that a preset tells apart: cases, marks, digits, spaces, line ends, contractions, the rest.
SYMBOLS = [
    *"aaBsSſǅʰя好\u0301\u200c12٣½    \t\n\n\r\x00\x1c\x85\xa0\u3000''./!Ġ😀",
    *("'ll", "'RE", "\r\n", "the"),
]


def awkward_strings(seed: int, count: int, length: int = 25) -> list[str]:
    generator = random.Random(seed)
    return ["".join(generator.choices(SYMBOLS, k=generator.randint(1, length))) for _ in range(count)]
