"""What `greenwise import` never guesses at."""

import random
import zipfile

import pytest
from sheets import Count, miovision_blocks, write_csv, write_xlsx
from typed_counts import HEADER, assumed, table


def test_a_date_with_two_readings(greenwise, sheet):
    name = sheet(table([10] * 4, form="%m/%d/%Y %H:%M"))
    message = greenwise.error("import", name)
    assert "line 2, column 1: the date 3/4/2026 is ambiguous: it could be 2026-03-04 or 2026-04-03" in message
    assert greenwise.json("import", name, "--date", "2026-04-03")["date"] == "2026-04-03"
    config = sheet('{"import": {"date_order": "day-first"}}', "config.json")
    assert greenwise.json("import", name, "--config", config)["date"] == "2026-04-03"


def test_a_date_that_the_file_settles(greenwise, sheet):
    form = "%d/%m/%Y %H:%M"
    later = table([1] * 4, "2026-03-13 07:00", form=form)
    assert greenwise.json("import", sheet(table([10] * 4, form=form) + later))["date"] == "2026-03-04"
    assert (
        greenwise.json("import", sheet(table([9] * 5, "2026-03-04 23:00", form=form)))["date"] == "2026-03-04"
    )
    utdf_text = "60 Minute Counts\nDATE,TIME,INTID,NBT,SBT\n3/4/2026,700,1,10,20\n"
    assert greenwise.json("import", sheet(utdf_text))["date"] == "2026-03-04"
    mixed = later + table([1] * 4, "2026-03-14 07:00", form="%m/%d/%Y %H:%M")
    assert "line 2 has its day first, and that at line 7 its month" in greenwise.error("import", sheet(mixed))


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("-3", "is negative"),
        ("12.5", "is not a whole number"),
        ("1O", "is not a number"),
        ("1.000", "may be a fraction or in thousands"),
        ("99999", "is more than any road can carry"),
        ("1e300", "is more than any road can carry"),
        ("", "is a gap among counts"),
        ("*", "is a gap among counts"),
    ],
)
def test_an_impossible_count(greenwise, sheet, tmp_path, cell, message):
    named = f'line 4, column 3: "{cell}" {message}'
    near = sheet(table([20, 90, cell, 90, 90, 20, 20, 20, 20]))
    assert named in greenwise.error("import", near, "--out", "j")
    assert not (tmp_path / "j").exists()
    far = greenwise("import", sheet(table([20, 20, cell, 20, 20, 90, 90, 90, 90])))
    assert named in far.stderr
    assert "08:15 to 09:15 (the peak hour)" in far.stdout


def test_one_faulty_day_does_not_stop_a_long_count(greenwise, sheet):
    result = greenwise.json("import", sheet(table([90, -1, 90, 90, None] + [10] * 100 + [20] * 4)))
    assert (result["date"], result["movements"]["NBT"], result["fault_count"]) == ("2026-03-05", 80, 2)
    assert "from 2026-03-04 07:00 may be busier" in assumed(result)


def test_a_run_of_impossible_counts_does_not_hide_the_peak(greenwise, sheet):
    message = greenwise.error("import", sheet(table([20, 2000, 2000, 2000, 20, 20, 90, 90, 90, 90])))
    assert "without a fault: --date 2026-03-04 --from 08:30" in message


def test_a_gap(greenwise, sheet):
    gap = "line 4: a gap in the bins: nothing is counted from 2026-03-04 07:30 to 2026-03-04 07:45"
    assert gap in greenwise.error("import", sheet(table([90, 90, None, 90, 90])))
    name = sheet(table([90, 90, None, 90, 90, 10, 10, 10]))
    assert gap in greenwise.error("import", name, "--from", "07:00")
    assert gap in greenwise.error("import", name, "--from", "07:30")
    assert gap in greenwise.error("import", name)  # it may hide the peak
    result = greenwise.json("import", sheet(table([10, 10, None, 10, 90, 90, 90, 90])))
    assert (result["from"], result["faults"]) == ("08:00", [gap])


def test_an_approach_that_goes_silent_is_a_gap(greenwise, sheet):
    rows = [f"7:{minute:02},{bound},T,60\n" for minute in (0, 15, 30, 45) for bound in ("NB", "SB")]
    del rows[3]
    message = greenwise.error("import", sheet("Time,Direction,Turn,Count\n" + "".join(rows)))
    assert "line 4: a gap in the counts: SB has no traffic at 07:15" in message
    assert "NB has no traffic" in greenwise.error(
        "import", sheet(table([60, 7, 60, 60]).replace("10,7,10,10,10,10", "0,0,0,0,0,0"))
    )


def test_a_count_far_above_its_neighbours_is_named(greenwise, sheet):
    assert "NBT has 999 vehicles in one bin" in assumed(
        greenwise.json("import", sheet(table([50, 999, 60, 50])))
    )
    assert "implausible" not in assumed(greenwise.json("import", sheet(table([500, 999, 600, 500]))))


def test_a_gap_in_one_class(greenwise, tmp_path):
    sheets = miovision_blocks(Count(random.Random(1), bins=4))
    del sheets["Sheet1"][sheets["Sheet1"].index(["Buses"]) + 5]
    assert "another class or approach has a gap" in greenwise.error(
        "import", write_csv(tmp_path / "c.csv", sheets)
    )


def test_heavy_vehicles_do_not_pass_for_a_total_that_is_lost(greenwise, sheet):
    text = "All Vehicles\nNBT,SBT,EBL\n100,200,\nHeavy Vehicles\nNBT,SBT,EBL\n3,4,5\n"
    assert "EBL has 5 heavy vehicles, but only 0 vehicles in all" in greenwise.error("import", sheet(text))


def test_an_empty_count_in_a_long_table(greenwise, sheet):
    text = "Time,Movement,Count\n7:00,NBT,90\n7:00,NBL,2\n7:30,NBL,2\n7:30,NBT,n/a\n"
    assert 'line 5, column 3: "n/a" is a gap among counts' in greenwise.error("import", sheet(text))


def test_a_quiet_minute_may_have_no_row(greenwise, sheet):
    rows = "".join(f"7:0{minute},NBT,1\n" for minute in (0, 1, 2, 4, 5))
    result = greenwise.json("import", sheet("Time,Movement,Count\n" + rows))
    assert (result["vehicles"], result["period_s"]) == (5, 360)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "07:30",
            "07:15",
            "line 4, column 2: the bin at 2026-03-04 07:15 is repeated; this count is also at line 3",
        ),
        ("07:30", "07:61", 'line 4, column 1: "2026-03-04 07:61" is not a time'),
        ("07:30,10", "07:30,1,0", 'line 4, column 8: "10" is beyond the last heading'),
        ("07:30,10", '07:30,"10', "line 4: a quote is never closed"),
        ("SBR", "SBT", "line 2, column 5: the bin at 2026-03-04 07:00 is repeated"),
        ("Time", "60 Minute Counts\nTime", "overlaps that at line 3, which lasts 60 minutes"),
    ],
)
def test_a_damaged_row(greenwise, sheet, old, new, message):
    assert message in greenwise.error("import", sheet(table([10] * 4).replace(old, new)))


def test_a_workbook_names_the_cell(greenwise, tmp_path):
    write_xlsx(tmp_path / "c.xlsx", {"AM": [["NBT", "SBT"], [10, b"<f>A2*2</f><v/>"]]})
    assert 'sheet "AM", cell B2: "=formula with no saved result"' in greenwise.error("import", "c.xlsx")
    write_xlsx(tmp_path / "c.xlsx", {"AM": [["NBT", "SBT"], [10, b"<f>A2*2</f><v>20</v>"]]})
    assert greenwise.json("import", "c.xlsx")["vehicles"] == 30


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("name,age\nAsh,3\n", "no header"),
        (HEADER, "no counts under it"),
        ("NBT,SBT\n0,0\n", "no motor vehicle"),
        ("Time,NBT,SBT\n7:00,1,2\n", "nothing says how long"),
        ("Date,Time,NBT,SBT\n2026-02-30,7:00-8:00,1,2\n", 'column 1: "2026-02-30" is not a date'),
        ("Movement,7:00,7:15,7:30,Total\nNBT,1,2,3,6\n", "line 1: times run across"),
        ("a\0b", "is not text"),
        ("PK\3\4 cut short", "is damaged"),
        ("," * 1000 + "x", "more than 1000 columns"),
    ],
)
def test_files_that_are_no_count(greenwise, sheet, text, message):
    assert message in greenwise.error("import", sheet(text))


def test_limits_on_size(greenwise, tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(513 << 20)
    assert "big.csv" in greenwise.error("import", "big.csv")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", "<workbook/>")
        book.filelist[0].file_size = 513 << 20
    assert "unpacks to more than 512 MB" in greenwise.error("import", "big.xlsx")


@pytest.mark.parametrize("xml", ['<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>', "<a>" * 99 + "</a>" * 99])
def test_xml_that_no_spreadsheet_writes_and_that_could_fill_the_memory(greenwise, tmp_path, xml):
    with zipfile.ZipFile(tmp_path / "c.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", xml)
    assert "cannot read xl/workbook.xml" in greenwise.error("import", "c.xlsx")


def test_a_workbook_that_belies_its_size_or_checksum(greenwise, tmp_path):
    with zipfile.ZipFile(tmp_path / "c.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("xl/workbook.xml", "<a/>" + " " * 1000000)
        book.filelist[0].file_size = 10
    assert "cannot read xl/workbook.xml" in greenwise.error("import", "c.xlsx")
    path = write_xlsx(tmp_path / "c.xlsx", {"AM": [["NBT", "SBT"], [10, 20]]}, inline=True)
    path.write_bytes(path.read_bytes().replace(b"<v>10<", b"<v>90<"))
    assert "damaged workbook" in greenwise.error("import", path)


def test_a_sparse_workbook_is_refused_before_it_fills_the_memory(greenwise, tmp_path):
    rows = "".join(f'<row><c r="ALL{row}"><v>1</v></c></row>' for row in range(1, 5000))
    whole = write_xlsx(tmp_path / "whole.xlsx", {"AM": [[1]]})
    with zipfile.ZipFile(whole) as source, zipfile.ZipFile(tmp_path / "c.xlsx", "w") as book:
        for name in source.namelist():
            is_sheet = "worksheets/" in name
            book.writestr(
                name,
                f"<worksheet><sheetData>{rows}</sheetData></worksheet>" if is_sheet else source.read(name),
            )
    assert "line 2043: has over 20 empty cells for each that is filled" in greenwise.error("import", "c.xlsx")


def test_a_workbook_with_an_endless_tag(greenwise, tmp_path):
    with zipfile.ZipFile(tmp_path / "c.xlsx", "w") as book:
        book.writestr("xl/workbook.xml", f'<a b="{"c" * (17 << 20)}"/>')
    assert "cannot read xl/workbook.xml" in greenwise.error("import", "c.xlsx")


@pytest.mark.parametrize(
    "under", ["-,-,l,-,-,l", "-,-,-,-,-,-", "veh,veh,veh,veh,veh,veh", "-,veh,veh,-,veh,veh"]
)
def test_a_row_of_units_loses_no_column(greenwise, sheet, under):
    text = f"Time,NB R,NB T,NB L,SB R,SB T,SB L\n,{under}\n07:00,1,2,3,4,5,6\n07:15,1,2,3,4,5,6\n"
    assert greenwise.json("import", sheet(text))["vehicles"] == 42


def test_a_workbooks_time_may_have_an_exponent(greenwise, tmp_path):
    rows = [["Time", "NBT", "SBT"], [b"<v>4.60763125E+04</v>", 1, 2], [b"<v>4.607632291666667E+04</v>", 3, 4]]
    result = greenwise.json("import", write_xlsx(tmp_path / "c.xlsx", {"AM": rows}))
    assert (result["date"], result["vehicles"]) == ("2026-02-23", 10)
