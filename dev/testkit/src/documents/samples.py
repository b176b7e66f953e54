"""Writes the sample documents into the current folder."""

import datetime
import mailbox
import zipfile
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pptx
import xlsxwriter
import xlwt
from ebooklib import epub
from msoffcrypto.format.ooxml import OOXMLFile
from odf import office, opendocument, table, text
from openpyxl.comments import Comment
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas


def pdf(name, pages, **options):
    canvas = Canvas(name, **options)
    for page in pages:
        if isinstance(page, str):
            for place, line in enumerate(page.splitlines()):
                canvas.drawString(72, 750 - 14 * place, line)
        else:
            canvas.drawImage(ImageReader(page), 0, 0, 595, 842)
        canvas.showPage()
    canvas.save()


WARRANTY = "The warranty on the heat ex-\nchanger ends on 14 March 2031."
pdf("boiler.pdf", ["Boiler handbook", "Bleed the radiators every autumn.", WARRANTY])
pdf("locked.pdf", ["Nobody reads this."], encrypt="secret")

scan = Image.new("L", (1240, 1754), 255)
ImageDraw.Draw(scan).text(
    (120, 200),
    "The chimney was swept in October.\nThe next visit is due in two years.",
    font=ImageFont.load_default(44),
    spacing=24,
)
scan.save("receipt.png")
pdf("scan.pdf", [scan])
slip = Image.new("L", (1240, 1754), 255)
ImageDraw.Draw(slip).text((120, 200), "Paid 120.50 on 3 May", font=ImageFont.load_default(44))
pdf("upside-down.pdf", [slip.rotate(180)])
slip.rotate(180).save("upside-down.jpg")
slip.rotate(90, expand=True).save("sideways.png")
mirrored = scan.transpose(Image.Transpose.FLIP_LEFT_RIGHT)
pdf("mirrored.pdf", ["A covering letter.", mirrored])
pdf("mixed.pdf", ["A covering letter about the fireplace.", scan])

word = docx.Document()
word.add_heading("Lease", 1)
word.add_heading("Pets", 2)
word.add_paragraph("No reptiles.", style="List Number")
word.add_paragraph("One tortoise is excepted.", style="List Number")
for cell, value in zip(word.add_table(1, 2).rows[0].cells, ["Deposit", "1800"], strict=True):
    cell.text = value
word.save("lease.docx")
with open("lease.docx", "rb") as plain, open("locked.docx", "wb") as locked:
    OOXMLFile(plain).encrypt("secret", locked)

talk = pptx.Presentation()
for title in ["Welcome", "Harvest of quinces"]:
    slide = talk.slides.add_slide(talk.slide_layouts[0])
    slide.shapes.title.text = title
slide.notes_slide.notes_text_frame.text = "Mention the medlars."
talk.save("talk.pptx")

book = openpyxl.Workbook()
book.active.title = "Bills"
book.active.append(["Household bills"])
book.active.append([])
book.active.append(["Item", "Due", "Amount"])
book.active.append(["Electricity", datetime.date(2030, 2, 1), 0.1 + 0.2])
book.active["C4"].comment = Comment("Ask about the tariff", "Landlord")
book.active["XFD1048576"] = "Far corner"
book.save("bills.xlsx")

rates, old_rates = openpyxl.Workbook(), xlwt.Workbook()
old_sheet = old_rates.add_sheet("Sheet")
for column, (value, shown) in enumerate(
    [
        (0.075, "0.0%"),
        (1234.5, '"$"#,##0.00'),
        (99.9, "0.00 [$€-407]"),
        (2134, "00000"),
        (4111111111111111, "0"),
        (0.5, "0%"),
        (47515, "yyyy-mm-dd"),
    ]
):
    rates.active.cell(1, column + 1, value).number_format = shown
    old_sheet.write(0, column, value, xlwt.easyxf(num_format_str=shown))
rates.save("rates.xlsx")
old_rates.save("rates.xls")


def element(kind, *children, **attributes):
    made = kind(**attributes)
    for child in children:
        made.addElement(child)
    return made


def open_cell(shown, **attributes):
    return element(table.TableCell, text.P(text=shown), **attributes)


def ods(name, *rows):
    book = opendocument.OpenDocumentSpreadsheet()
    book.spreadsheet.addElement(element(table.Table, *rows, name="Sheet"))
    book.save(name)


noted = open_cell("50%", valuetype="percentage", value=0.5)
noted.addElement(element(office.Annotation, text.P(text="Roughly")))
ods(
    "rates.ods",
    element(
        table.TableRow,
        open_cell("8%", valuetype="percentage", value=0.075),
        open_cell("$1,234.50", valuetype="currency", currency="USD", value=1234.5),
        open_cell("99,90 €", valuetype="float", value=99.9),
        open_cell("02134", valuetype="float", value=2134),
        open_cell("x", valuetype="string", numbercolumnsrepeated=2),
        noted,
        open_cell("1.2.30", valuetype="date", datevalue="2030-02-01T00:00:00"),
    ),
    element(table.TableRow, table.TableCell(numbercolumnsrepeated=16384), numberrowsrepeated=10**6),
)

sums, old_sums = openpyxl.Workbook(), xlwt.Workbook()
sums.active.append([2, "=A1*3"])
sums.save("sums.xlsx")
with xlsxwriter.Workbook("zeros.xlsx") as zeros:
    zeros.add_worksheet("Sheet").write_row(0, 0, [2, "=A1*3"])
old_sheet = old_sums.add_sheet("Sheet")
old_sheet.write(0, 0, 2)
old_sheet.write(0, 1, xlwt.Formula("A1*3"))
old_sums.save("sums.xls")
two = open_cell("2", valuetype="float", value=2, formula="of:=1+1")
ods("sums.ods", element(table.TableRow, two, table.TableCell(formula="of:=[.A1]*3")))

merged, merged_talk = docx.Document(), pptx.Presentation()
shapes = merged_talk.slides.add_slide(merged_talk.slide_layouts[6]).shapes
for grid in [merged.add_table(3, 3), shapes.add_table(3, 3, 0, 0, 900, 900).table]:
    grid.cell(0, 0).merge(grid.cell(0, 1))
    grid.cell(1, 0).merge(grid.cell(2, 0))
    for place, value in {0: "Kind", 2: "Price", 3: "Fruit", 4: "Fig", 5: "3", 8: "4"}.items():
        grid.cell(*divmod(place, 3)).text = value
merged.save("merged.docx")
merged_talk.save("merged.pptx")
merged = opendocument.OpenDocumentText()
rows = [
    [open_cell("Kind", numbercolumnsspanned=2), table.CoveredTableCell(), open_cell("Price")],
    [open_cell("Fruit", numberrowsspanned=2), open_cell("Fig"), open_cell("3")],
    [table.CoveredTableCell(), table.TableCell(), open_cell("4")],
]
merged.text.addElement(element(table.Table, *(element(table.TableRow, *row) for row in rows)))
merged.save("merged.odt")

marks = docx.Document()
line = marks.add_paragraph("500")
line.add_run("1").font.superscript = True
line.add_run(" for ")
line.add_run("40").font.strike = True
line.add_run("35")
marks.save("marks.docx")

form = Canvas("form.pdf")
for left, words in [(72, ["Labour", "Parts", "Smoker:", "Diabetic:"]), (300, ["120.00", "35.50"])]:
    for place, label in enumerate(words):
        form.drawString(left, 700 - 30 * place, label)
for bottom, is_ticked in [(640, False), (610, True)]:
    form.acroForm.checkbox(name=str(bottom), x=150, y=bottom - 2, size=12, checked=is_ticked)
form.save()

old = xlwt.Workbook()
old.add_sheet("Cellar").write(4, 1, "Elderflower cordial")
old.save("cellar.xls")

letter = opendocument.OpenDocumentText()
letter.text.addElement(text.H(outlinelevel=1, text="Garden"))
letter.text.addElement(text.P(text="Prune the wisteria twice."))
letter.save("garden.odt")

novel = epub.EpubBook()
novel.set_title("A Voyage")
chapter = epub.EpubHtml(file_name="text/one.xhtml", content="<h1>Landfall</h1><p>An albatross.</p>")
novel.add_item(chapter)
novel.spine = [chapter]
epub.write_epub("voyage.epub", novel)

box = mailbox.mbox("post.mbox")
for subject, body in [("Hello", "Nothing much."), ("Grüße", "Der Schornsteinfeger kommt früh.")]:
    message = EmailMessage()
    message["From"], message["Subject"] = "post@example.org", subject
    message.set_content(body, charset="iso-8859-1", cte="quoted-printable")
    box.add(message)
box.close()
message.add_attachment(
    Path("boiler.pdf").read_bytes(), maintype="application", subtype="pdf", filename="boiler.pdf"
)
Path("letter.eml").write_bytes(bytes(message))

for name, source, part in [
    ("endless.docx", "lease.docx", "word/document.xml"),
    ("endless.xlsx", "bills.xlsx", "xl/sharedStrings.xml"),
]:
    with zipfile.ZipFile(source) as real, zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as bomb:
        for other in set(real.namelist()) - {part}:
            bomb.writestr(other, real.read(other))
        with bomb.open(part, "w", force_zip64=True) as endless:
            for _ in range(1100):
                endless.write(b" " * (1 << 20))
