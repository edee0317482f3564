"""Small PDF files, written out by hand."""

import zlib

SCAN = b"q 500 0 0 700 50 50 cm BI /W 1 /H 1 /BPC 8 /CS /G ID \x80 EI Q"
PROSE = [
    "Otters fish in the cold rivers of the north, and they sleep in holts un-",
    "der the roots of old trees, where nobody is likely to look for them.",
]


def lines(texts, top=650, size=10):
    shown = " ".join(f"({text}) Tj T*" for text in texts)
    return f"BT /F {size} Tf {1.2 * size} TL 50 {top} Td {shown} ET\n".encode("cp1252")


def pdf(*pages, info="", link=None, encrypted=False):
    """Each page is a content stream. `link` covers the line at a height of 600 on the first."""
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>"
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>"]
    objects.append(f"<<{info}>>")
    for n, content in enumerate(pages):
        action = f"/Subtype/Link/Rect[40 597 400 610]/A<</S/URI/URI({link})>>"
        notes = f"/Annots[<<{action}>>]" if link and not n else ""
        packed = zlib.compress(content).decode("latin-1")
        objects += (
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources<<{font}>>/Contents {5 + 2 * n} 0 R{notes}>>",
            f"<</Length {len(packed)}/Filter/FlateDecode>>\nstream\n{packed}\nendstream",
        )
    text, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, each in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{each}\nendobj\n"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O({'o' * 32})/U({'u' * 32})>>/ID[(a)(a)]"
    trailer = f"<</Size {len(objects) + 1}/Root 1 0 R/Info 3 0 R{lock if encrypted else ''}>>"
    end = f"xref\n0 {len(objects) + 1}\n{table}trailer\n{trailer}\nstartxref\n{len(text)}\n%%EOF\n"
    return (text + end).encode("latin-1")


def paper(link="https://b.example/holts", last="See the map", **options):
    content = lines(["On Otters"], 700, 20) + lines(PROSE) + lines([last], 600)
    return pdf(content, link=link, **options)
