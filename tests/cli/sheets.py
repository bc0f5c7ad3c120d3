"""Writes one invented count in the layouts, spellings and kinds of file that `import` reads."""

import csv
import io
import struct
import zipfile
from datetime import date, datetime, time, timedelta
from xml.sax.saxutils import escape, quoteattr

LEGS = {"SB": "North", "WB": "East", "NB": "South", "EB": "West"}
BOUNDS = {"SB": "Southbound", "WB": "Westbound", "NB": "Northbound", "EB": "Eastbound"}
TURNS = {"R": "Right", "T": "Thru", "L": "Left"}
MOVES = [bound + turn for bound in LEGS for turn in TURNS]
CLASSES = ["car", "truck", "bus"]
QUARTER = timedelta(minutes=15)


def exit_leg(move):
    legs = list(LEGS.values())
    return legs[(legs.index(LEGS[move[:2]]) + " LTR".index(move[2])) % 4]


class Count:
    """Random quarter hours at a crossroads, or at a T if `missing` names a leg."""

    def __init__(self, rng, bins=10, missing=None):
        start = datetime(2026, rng.randint(1, 12), rng.randint(13, 28), rng.randint(0, 20))
        self.times = [start + i * QUARTER for i in range(bins)]
        self.moves = [m for m in MOVES if missing not in (LEGS[m[:2]], exit_leg(m))]
        most = {"car": 120, "truck": 9, "bus": 2, "bike": 3}
        self.cells = {
            (t, m, kind): rng.randint(kind == "car", most[kind]) if m in self.moves else 0
            for t in self.times
            for m in MOVES
            for kind in most
        }
        self.peds = {(t, b): rng.randint(0, 9) * (LEGS[b] != missing) for t in self.times for b in LEGS}

    def get(self, t, move, kinds=CLASSES):
        return sum(self.cells[t, move, kind] for kind in kinds)

    def peak(self):
        hours = [self.times[i : i + 4] for i in range(len(self.times) - 3)]
        return max(hours, key=lambda hour: sum(self.get(t, m) for t in hour for m in MOVES))

    def totals(self, kinds=CLASSES):
        return {m: sum(self.get(t, m, kinds) for t in self.peak()) for m in self.moves}


# Each layout gives {sheet name: rows}.


def utdf(c):
    rows = [["Turning Movement Count"], ["15 Minute Counts"], ["DATE", "TIME", "INTID", *MOVES]]
    for t in c.times:
        counts = [c.get(t, m) if m in c.moves else "*" for m in MOVES]
        rows.append([t.date(), f"{t:%H%M}", 12, *counts, ""])
    return {"Sheet1": rows}


def miovision_table(c, kinds, with_legs=True, with_totals=False):
    turns = [*TURNS.values(), "U-Turn", "Peds CW", "Peds CCW"] + ["App Total"] * with_totals
    gap = [""] * (len(turns) - 1)
    rows = [
        ["Leg", *(cell for leg in LEGS.values() for cell in [leg, *gap])],
        ["Direction", *(cell for bound in BOUNDS.values() for cell in [bound, *gap])],
        ["Start Time", *turns * 4] + ["Int Total"] * with_totals,
    ][not with_legs :]
    for i, t in enumerate(c.times):
        row = [t]
        for b in LEGS:
            counts = [c.get(t, b + turn, [k for k in kinds if k != "ped"]) for turn in TURNS]
            peds = c.peds[t, b] * ("ped" in kinds)
            row += [*counts, 0, peds // 2, peds - peds // 2] + [sum(counts)] * with_totals
        rows.append(row + [999] * with_totals)
        if with_totals and i % 4 == 3:
            rows.append(["Hourly Total", *[500] * len(row)])
    if with_totals:
        rows += [["Grand Total", *[900] * 29], ["% Approach", *["12.5%"] * 29], ["Lights", *[800] * 29]]
    return rows


MIOVISION_CLASSES = {
    "Lights": "car",
    "Single-Unit Trucks": "truck",
    "Buses": "bus",
    "Bicycles on Road": "bike",
    "Pedestrians": "ped",
}


def miovision_titles(c):
    return [["Bin Size", "15 minutes"], ["Start Time", c.times[0]], ["Location", "Ash St and North Ave"]]


def miovision_blocks(c):
    rows = miovision_titles(c)
    for name, kind in MIOVISION_CLASSES.items():
        rows += [[name], *miovision_table(c, [kind])]
    return {"Sheet1": rows}


def miovision_sheets(c):
    return {
        "Summary": miovision_titles(c),
        "Total Volume Class Breakdown": miovision_table(c, [*CLASSES, "bike", "ped"], with_totals=True),
        **{name: miovision_table(c, [kind], with_legs=False) for name, kind in MIOVISION_CLASSES.items()},
    }


def miovision_totals(c):
    return {"Sheet1": miovision_titles(c) + miovision_table(c, CLASSES, with_totals=True)}


def miovision_long(c):
    names = {"car": "Car", "truck": "SingleUnitTruck", "bus": "Bus", "bike": "Bicycle"}
    turns = {"L": "LT", "T": "THRU", "R": "RT"}
    header = "Intersection Name,Intersection ID,dt_bin,Direction,Movement Type,Vehicle Classification"
    rows = [
        ["Ash and Birch", "7c1e", t, m[:2], turns[m[2]], names[kind], n]
        for (t, m, kind), n in c.cells.items()
        if n
    ]
    return {"Sheet1": [[*header.split(","), "Number of Vehicles"], *rows]}


def toronto(c, header, prefix, crossing, lead):
    words = {"car": "cars", "truck": "truck", "bus": "bus"}
    keys = [(m, kind) for kind in CLASSES for m in MOVES]
    header = header.split(",") + [f"{prefix(m[:2])}_{words[kind]}_{m[2].lower()}" for m, kind in keys]
    header += [f"{LEGS[b][0].lower()}{crossing}_{kind}" for kind in ("peds", "bike") for b in LEGS]
    rows = [
        [*lead, t.date(), t, t + QUARTER, *(c.cells[t, m, kind] for m, kind in keys)]
        + [c.peds[t, b] for b in LEGS]
        + [1] * 4
        for t in c.times
    ]
    return {"Sheet1": [header, *rows]}


def toronto_new(c):
    header = "_id,count_id,location_name,longitude,px,count_date,start_time,end_time"
    return toronto(
        c, header, lambda b: f"{LEGS[b][0].lower()}_appr", "_appr", [1, 501, "Ash / Elm", -79.2, 37]
    )


def toronto_old(c):
    header = "location_id,location,centreline_type,count_date,time_start,time_end"
    return toronto(c, header, str.lower, "x", [41, "ASH ST AT ELM AVE (PX 37)", 2])


def toronto_long(c):
    names = {"car": "Lights", "truck": "Articulated Trucks", "bus": "Buses", "bike": "Bicycles on Road"}
    header = "study_name,datetime_bin,classification,entry_dir_name,entry_name,exit_dir_name,movement,volume"
    rows = [
        ["Ash / Elm", t, names[kind], LEGS[m[:2]][0], "", exit_leg(m)[0], TURNS[m[2]].lower(), n]
        for (t, m, kind), n in c.cells.items()
    ]
    rows += [
        ["Ash / Elm", t, "Pedestrians on Crosswalk", LEGS[b][0], "", "", "Peds CW", n]
        for (t, b), n in c.peds.items()
    ]
    return {"Sheet1": [header.split(","), *rows]}


def montreal(c):
    names = {"car": "Autos", "truck": "Camions porteurs", "bus": "Bus", "bike": "Velos"}
    header = "Id_Intersection,Nom_Intersection,Date,Periode,Heure,Code_Banque,Description_Code_Banque"
    header = header.split(",") + [m + "T" * (m[2] != "T") for m in MOVES]
    rows = [
        [7, "Orme / Frêne", t.date(), t.time(), t.hour, code, name, *(c.cells[t, m, kind] for m in MOVES)]
        for t in c.times
        for code, (kind, name) in enumerate(names.items())
    ]
    return {"Sheet1": [header, *rows]}


def typed(heading):
    def layout(c):
        rows = [[t.time(), *(c.get(t, m) for m in c.moves), 777] for t in c.times]
        titles = [["Ash St at Elm Ave"], ["Date:", c.times[0].date()], []]
        return {"Sheet1": [*titles, ["Time", *map(heading, c.moves), "Total"], *rows, ["Total", 5, 5, 5]]}

    return layout


def two_rows(c):
    upper = [cell for leg in LEGS.values() for cell in ["", f"Elm Ave From {leg}", ""]]
    rows = [[t.date(), f"{t:%H:%M} - {t + QUARTER:%H:%M}", *(c.get(t, m) for m in MOVES)] for t in c.times]
    return {"Sheet1": [["Date", "Interval", *upper], ["", "", *list(TURNS) * 4], *rows]}


def classes_under_turns(c):
    rows = [
        ["", *(cell for bound in BOUNDS.values() for cell in [bound, *[""] * 8])],
        ["", *[cell for turn in TURNS.values() for cell in [turn, "", ""]] * 4],
        ["Period Ending", *["Cars", "HGV", "Total"] * 12],
    ]
    groups = (["car"], CLASSES[1:], CLASSES)
    rows += [[t + QUARTER, *(c.get(t, m, kinds) for m in MOVES for kinds in groups)] for t in c.times]
    return {"Sheet1": rows}


def row_per_approach(c):
    rows = [
        [t if b == "SB" else "", LEGS[b], *(c.get(t, b + turn) for turn in TURNS)]
        for t in c.times
        for b in LEGS
    ]
    return {"Sheet1": [["Time", "Approach", *TURNS.values()], *rows]}


def all_and_heavy(c):
    def table(kinds):
        return [["Start", *MOVES], *([t, *(c.get(t, m, kinds) for m in MOVES)] for t in c.times)]

    return {"All Vehicles": table(CLASSES), "Heavy Vehicles": table(CLASSES[1:])}


# name: the layout, and whether it states heavy vehicles and pedestrians
LAYOUTS = {
    "utdf": (utdf, False, False),
    "miovision blocks": (miovision_blocks, True, True),
    "miovision sheets": (miovision_sheets, True, True),
    "miovision totals": (miovision_totals, False, False),
    "miovision long": (miovision_long, True, False),
    "toronto new": (toronto_new, True, True),
    "toronto old": (toronto_old, True, True),
    "toronto long": (toronto_long, True, True),
    "montreal": (montreal, True, False),
    "NB Left": (typed(lambda m: f"{m[:2]} {TURNS[m[2]]}"), False, False),
    "Northbound Thru": (typed(lambda m: f"North St {BOUNDS[m[:2]]} {TURNS[m[2]]}"), False, False),
    "From North": (typed(lambda m: f"From {LEGS[m[:2]]}: {TURNS[m[2]]} turns"), False, False),
    "North to East": (typed(lambda m: f"{LEGS[m[:2]]} to {exit_leg(m)}"), False, False),
    "two rows": (two_rows, False, False),
    "classes under turns": (classes_under_turns, True, False),
    "row per approach": (row_per_approach, False, False),
    "all and heavy": (all_and_heavy, True, False),
}

DATES = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%d-%b-%Y", "%A, %B %d, %Y", "%Y/%m/%d"]
TIMES = ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S%p", "%H:%M:%S.000"]


def spell(cell, date_format="%Y-%m-%d", time_format="%H:%M"):
    for kind, form in ((datetime, f"{date_format} {time_format}"), (date, date_format), (time, time_format)):
        if isinstance(cell, kind):
            return cell.strftime(form)
    return str(cell)


def write_csv(path, sheets, rng=None):
    """Sheets follow one another under their names. `rng` picks how the file is spelled and saved."""
    pick = rng.choice if rng else lambda choices: choices[0]
    formats, case = (pick(DATES), pick(TIMES)), pick([str, str.upper, str.lower])
    text = io.StringIO()
    writer = csv.writer(
        text,
        delimiter=pick(",;\t"),
        lineterminator=pick(["\n", "\r\n"]),
        quoting=pick([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    for name, rows in sheets.items():
        for row in [[name]] * (len(sheets) > 1) + rows:
            writer.writerow([case(spell(cell, *formats)) for cell in row])
            writer.writerows([["", ""]] * pick([0] * 9 + [1]))
    path.write_bytes(text.getvalue().encode(pick(["utf-8", "utf-8-sig", "utf-16"])))
    return path


def serial(cell, epoch):
    if isinstance(cell, time):
        return (cell.hour * 60 + cell.minute) / 1440
    if not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())
    return (cell - epoch) / timedelta(days=1)


def write_xlsx(path, sheets, inline=False, from_1904=False):
    """Excel shares its strings, and openpyxl writes them inline. A cell in bytes is raw XML."""
    strings = {}

    def cell_xml(cell, place):
        if isinstance(cell, bytes):
            return f'<c r="{place}">{cell.decode()}</c>'
        if isinstance(cell, date | time):
            cell = serial(cell, datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30))
        if not isinstance(cell, str):
            return f'<c r="{place}"><v>{cell:.16g}</v></c>'
        if inline:
            return f'<c r="{place}" t="inlineStr"><is><t>{escape(cell)}</t></is></c>'
        return f'<c r="{place}" t="s"><v>{strings.setdefault(cell, len(strings))}</v></c>'

    def row_xml(row, line):
        places = (f"{' ABC'[i // 26].strip()}{chr(65 + i % 26)}{line}" for i in range(len(row)))
        cells = (cell_xml(cell, place) for cell, place in zip(row, places, strict=True) if cell != "")
        return f'<row r="{line}">{"".join(cells)}</row>'

    schemas = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    names = links = ""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_STORED if inline else zipfile.ZIP_DEFLATED) as book:
        for i, (name, rows) in enumerate(sheets.items()):
            part = f"worksheets/sheet{len(sheets) - i}.xml"
            body = "".join(row_xml(row, line) for line, row in enumerate(rows, 1))
            book.writestr(f"xl/{part}", f"<worksheet><sheetData>{body}</sheetData></worksheet>")
            names += f'<sheet name={quoteattr(name)} r:id="rId{i}"/>'
            links += (
                f'<Relationship Id="rId{i}" Type="{schemas}/worksheet" Target="{"/xl/" * inline}{part}"/>'
            )
        runs = (f"<si><r><t>{escape(s[:2])}</t></r><r><t>{escape(s[2:])}</t></r></si>" for s in strings)
        book.writestr("xl/sharedStrings.xml", f"<sst>{''.join(runs)}</sst>")
        links += f'<Relationship Id="s" Type="{schemas}/sharedStrings" Target="sharedStrings.xml"/>'
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        book.writestr(
            "xl/workbook.xml",
            f'<workbook xmlns:r="{schemas}"><workbookPr date1904="{from_1904:d}"/>'
            f"<sheets>{names}</sheets></workbook>",
        )
    return path


def write_xls(path, rows):
    """One sheet of BIFF5 records, as the only stream of a compound file."""

    def record(kind, body=b""):
        return struct.pack("<HH", kind, len(body)) + body

    def start(kind):
        return record(0x809, struct.pack("<4H", 0x500, kind, 0, 0))

    def opening(offset):
        listing = record(0x85, struct.pack("<IH", offset, 0) + b"\x02AM")
        return start(5) + record(0x42, struct.pack("<H", 1252)) + listing + record(0x0A)

    stream = opening(len(opening(0))) + start(0x10)
    stream += record(0x200, struct.pack("<5H", 0, len(rows), 0, len(rows[0]), 0))
    for r, row in enumerate(rows):
        for c, cell in enumerate(row):
            if isinstance(cell, str):
                stream += record(0x204, struct.pack("<4H", r, c, 0, len(cell)) + cell.encode())
            else:
                stream += record(0x203, struct.pack("<3Hd", r, c, 0, cell))

    def entry(name, kind, child, sector, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", name, len(name), kind, 1, -1, -1, child, sector, size)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H10x9i", 0x3E, 3, 0xFFFE, 9, 6, 1, 1, 0, 4096, -2, 0, -2, 0, 0
    )
    chains = struct.pack("<10i", -3, -2, *range(3, 10), -2)
    directory = entry("Root Entry", 5, 1, -2, 0) + entry("Book", 2, -1, 2, 4096)
    sectors = [header.ljust(512, b"\xff"), chains.ljust(512, b"\xff"), directory.ljust(512, b"\0")]
    path.write_bytes(b"".join(sectors) + (stream + record(0x0A)).ljust(4096, b"\0"))
