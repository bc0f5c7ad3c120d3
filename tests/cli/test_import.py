"""`greenwise import`, on invented counts and on the two samples."""

import json
import random
import subprocess
import zipfile
from datetime import datetime, timedelta

import pytest
from sheets import LAYOUTS, LEGS, MOVES, Count, miovision_blocks, utdf, write_csv, write_xls, write_xlsx

HEADER = "Time,NBL,NBT,SBT,SBR,EBL,EBR\n"


@pytest.fixture
def sheet(tmp_path):
    def write(text, name="counts.csv"):
        (tmp_path / name).write_text(text)
        return name

    return write


def table(throughs, start="2026-03-04 07:00", minutes=15, form="%Y-%m-%d %H:%M"):
    """A T junction with these counts of NBT, and 50 other vehicles a bin. None leaves a bin out."""
    first = datetime.fromisoformat(start)
    return HEADER + "".join(
        f"{first + timedelta(minutes=minutes * i):{form}},10,{n},10,10,10,10\n"
        for i, n in enumerate(throughs)
        if n is not None
    )


def with_traffic(result):
    return {move: n for move, n in result["movements"].items() if n}


def assumed(result):
    return " ".join(result["assumptions"])


# ---- Layouts ----


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_and_spelling_gives_the_same_counts(greenwise, tmp_path, name):
    layout, has_heavy, has_pedestrians = LAYOUTS[name]
    for seed in range(6):
        rng = random.Random(f"{name} {seed}")
        count = Count(rng, missing=rng.choice([None, None, *LEGS.values()]))
        if seed < 2:
            path = write_xlsx(tmp_path / "c.xlsx", layout(count), inline=seed == 0, from_1904=seed == 1)
        else:
            path = write_csv(tmp_path / "c.csv", layout(count), rng)
        result, peak = greenwise.json("import", path), count.peak()
        assert result["movements"] == count.totals(), seed
        assert (result["date"], result["from"]) == (f"{peak[0]:%Y-%m-%d}", f"{peak[0]:%H:%M}"), seed
        assert result["profile"] == [sum(count.get(t, m) for m in MOVES) for t in peak]
        assert result["vehicles"] == sum(result["profile"])
        assert result["heavy_movements"] == (count.totals(["truck", "bus"]) if has_heavy else {})
        assert {leg: facts["pedestrians"] for leg, facts in result["legs"].items()} == {
            LEGS[b].lower(): sum(count.peds[t, b] for t in peak) * has_pedestrians
            for b in {m[:2] for m in count.moves}
        }
        assert result["faults"] == []


def test_an_absent_movement_is_not_a_zero(greenwise, sheet):
    text = "Time,NBL,NBT,NBR,SBT,EBT,WBT\n7:00-8:00,*,400,0,300,200,100\n"
    assert greenwise.json("import", sheet(text))["movements"] == {
        "NBT": 400,
        "NBR": 0,
        "SBT": 300,
        "EBT": 200,
        "WBT": 100,
    }


def test_one_way_streets_have_legs_with_no_entry(greenwise, sheet):
    result = greenwise.json("import", sheet("Direction,Left,Thru,Right\nNB,,400,50\nEB,30,200,\n"))
    assert [leg for leg, facts in result["legs"].items() if not facts["entry_lanes"]] == ["north", "east"]
    assert result["vehicles"] == 680
    assert "no times" in assumed(result)


@pytest.mark.parametrize(("heading", "move"), [("Direction", "NBL"), ("Leg", "SBL"), ("From", "SBL")])
def test_a_compass_point_is_read_by_its_heading(greenwise, sheet, heading, move):
    result = greenwise.json("import", sheet(f"{heading},Movement,Count\nNorth,Left,40\n"))
    assert with_traffic(result) == {move: 40}
    assert "compass" not in assumed(result)


def test_a_bare_compass_point_is_a_leg_and_that_is_said(greenwise, sheet):
    result = greenwise.json("import", sheet("North Left,North Thru\n40,50\n"))
    assert with_traffic(result) == {"SBL": 40, "SBT": 50}
    assert "leg of entry" in assumed(result)


def test_a_leg_that_contradicts_its_direction_is_refused(greenwise, sheet):
    text = "Leg,North,\nDirection,Northbound,\nStart Time,Left,Thru\n7:00-8:00,1,2\n"
    assert "line 1, column 2: the leg and the direction" in greenwise.error("import", sheet(text))


def test_diagonal_legs_are_laid_on_the_compass(greenwise, sheet):
    text = (
        "Leg,North,,Southeast,,South,\n"
        "Start Time,Thru,Bear left,Bear right,Hard left,Hard right,Thru\n"
        "7:00-8:00,100,20,30,40,50,200\n"
    )
    result = greenwise.json("import", sheet(text))
    assert with_traffic(result) == {"SBT": 100, "SBL": 20, "WBR": 30, "WBL": 40, "NBR": 50, "NBT": 200}
    assert "southeast leg is laid as the east leg" in assumed(result)
    rotated = greenwise.json("import", sheet("NEL,NET,SWT\n1,2,3\n"))
    assert with_traffic(rotated) == {"NBL": 1, "NBT": 2, "SBT": 3}  # NE is a direction of travel
    assert "5 legs" in greenwise.error("import", sheet("NBT,SBT,EBT,WBT,NEL\n1,2,3,4,5\n"))


def test_u_turns_second_turns_and_rights_on_red_are_counted(greenwise, sheet):
    result = greenwise.json("import", sheet("NBU,NBL2,NBL,NBR,NB RTOR,NBT %HV,SBT\n1,2,4,8,16,32,64\n"))
    assert with_traffic(result) == {"NBU": 1, "NBL": 6, "NBR": 24, "SBT": 64}


@pytest.mark.parametrize(
    ("header", "place"),
    [
        ("NBL,NBT,NB Rihgt,SBT", "line 1, column 3"),
        ("NLB,NBT,NBR,SBT", "line 1, column 1"),
        ("NBL,,NBR,SBT", "line 1, column 2"),
        ("NBL,NBT,NBR,", "line 1, column 4"),
        ("NBL,NBT,NBR,SB", "line 1, column 4"),
        ("NBL,NB Thru/Right,SBL,SBT", "line 1, column 2"),
        ("Sothbound,,Northbound,\nLeft,Thru,Left,Thru", "line 2, column 1"),
        ("Northbound,,,\nU,Left,Trhu,Right", "line 2, column 3"),
    ],
)
def test_traffic_under_a_heading_that_is_not_understood_is_never_lost(greenwise, sheet, header, place):
    assert f"{place}: there are counts under" in greenwise.error("import", sheet(f"{header}\n1,2,3,4\n"))


def test_a_misspelt_heading_beside_labelled_rows(greenwise, sheet):
    assert 'under "Truks"' in greenwise.error("import", sheet("Movement,Cars,Truks\nNBT,90,9\n"))
    assert 'under "Rihgt"' in greenwise.error("import", sheet("Direction,Left,Thru,Rihgt\nNB,1,2,3\n"))


@pytest.mark.parametrize(
    "header",
    [
        "NL,NT,SL,ST",
        "NORTHBOUND,,SOUTHBOUND,\nLanes,1,1,2\nNL,NT,SL,ST",
        "Northbound,,Southbound,\nI-75 SB Ramp,,Elm St,\nL,T,L,T",
        "I-75 SB Ramp From South,,Southbound I-75 NB Ramp,\nL,T,L,T",
    ],
)
def test_initials_and_street_names_do_not_turn_the_junction_round(greenwise, sheet, header):
    result = greenwise.json("import", sheet(f"{header}\n1,2,3,4\n"))
    assert with_traffic(result) == {"NBL": 1, "NBT": 2, "SBL": 3, "SBT": 4}


def test_a_row_must_name_both_its_direction_and_its_turn(greenwise, sheet):
    text = "Direction,Turn,Count\nNB,L,1\nNB,S,2\nEB,R,3\n"
    assert with_traffic(greenwise.json("import", sheet(text))) == {"NBL": 1, "NBT": 2, "EBR": 3}
    assert 'line 4, column 2: "EB"' in greenwise.error("import", sheet(text.replace(",R,", ",EB,")))
    assert 'line 4, column 1: "R"' in greenwise.error("import", sheet(text.replace("EB,", "R,")))


def test_only_some_movements_are_counted_by_class(greenwise, sheet):
    result = greenwise.json("import", sheet("NBL,NBT cars,NBT trucks,NBR\n90,100,10,80\n"))
    assert with_traffic(result) == {"NBL": 90, "NBT": 110, "NBR": 80}


def test_a_remark_beside_the_title_of_a_class(greenwise, sheet):
    result = greenwise.json("import", sheet("Cars\nNBT,SBT\n100,200\nTrucks,checked\nNBT,SBT\n3,4\n"))
    assert (result["vehicles"], result["heavy_vehicles"]) == (307, 7)


def test_what_is_left_out_or_unknown_is_said(greenwise, sheet):
    result = greenwise.json("import", sheet("NBL,NBR,EBT,EBR,WBL,WBT,Weather\n1,1,1,1,1,1,9\n"))
    assert result["vehicles"] == 6
    assert '"Weather" at line 1, column 7' in assumed(result)
    result = greenwise.json("import", sheet("Northbound,,Unassigned,\nL,T,L,T\n1,2,3,4\n"))
    assert result["vehicles"] == 3
    assert '"L" at line 2, column 3' in assumed(result)
    assert greenwise.json("import", sheet("NBL,Inclu. Total,NBR,NB Trucks\n1,4,3,1\n"))["vehicles"] == 4
    assert greenwise.json("import", sheet("NBL,NBQ,NBR\n1,0,3\n"))["vehicles"] == 4
    result = greenwise.json("import", sheet("Movement,Class,Count\nNBT,Car,10\nNBT,Rickshaw,5\n"))
    assert result["vehicles"] == 15
    assert "class at line 3 is unknown" in assumed(result)


@pytest.mark.parametrize(
    ("title", "counts", "vehicles", "said"),
    [
        ("Rickshaws", "3,4", 307, "counted as cars"),
        ("Everything", "103,204", 300, "taken as totals and left out"),
        ("Bicycles with cargo", "3,4", 300, ""),
    ],
)
def test_a_block_whose_title_is_not_a_known_class(greenwise, sheet, title, counts, vehicles, said):
    result = greenwise.json("import", sheet(f"Cars\nNBT,SBT\n100,200\n{title}\nNBT,SBT\n{counts}\n"))
    assert result["vehicles"] == vehicles
    assert said in assumed(result)


def test_a_summary_of_the_peak_hour_is_not_added_in(greenwise, sheet):
    text = table([10, 20, 30, 40, 50]) + "Peak Hour Analysis\n" + table([20, 30], "2026-03-04 07:15")
    assert greenwise.json("import", sheet(text))["movements"]["NBT"] == 140


@pytest.mark.parametrize("title", ["", "Summary\n" + HEADER])
@pytest.mark.parametrize("time", ["7:15", "7:15-8:15"])
def test_an_hours_total_under_a_time_is_not_a_repeated_bin(greenwise, sheet, title, time):
    text = table([10, 20, 30, 40, 50], form="%H:%M") + f"{title}{time},40,140,40,40,40,40\n"
    result = greenwise.json("import", sheet(text))
    assert (result["profile"], result["faults"]) == ([70, 80, 90, 100], [])
    assert "is repeated" in greenwise.error("import", sheet(text.replace("140", "141")))


def test_an_xls_workbook(greenwise, tmp_path):
    write_xls(tmp_path / "old.xls", [["Time", "NBT", "SBT"], [7 / 24, 100, 80], [8 / 24, 150, 90]])
    result = greenwise.json("import", "old.xls")
    assert (result["from"], with_traffic(result)) == ("08:00", {"NBT": 150, "SBT": 90})


def test_crossings_in_a_table_of_their_own(greenwise, sheet):
    text = (
        "Classification,Totals\n,North Road,,East St,\n,Northbound,,Westbound,\n"
        "Start Time,Left,Thru,Left,Thru\n7:00-8:00,1,2,3,4\n"
        "Type,Crosswalk\n,Northbound,,\nStart Time,Peds CW,Peds CCW,Peds Combined\n7:00-8:00,5,6,11\n"
    )
    result = greenwise.json("import", sheet(text))
    assert with_traffic(result) == {"NBL": 1, "NBT": 2, "WBL": 3, "WBT": 4}
    assert result["legs"]["south"]["pedestrians"] == result["pedestrians"] == 11


def test_a_daily_summary_above_counts_that_omit_their_zeros(greenwise, sheet):
    text = ",Left,Thru\nNorthbound,9000,9000\n,Northbound,\n,L,T\n7:00,1,50\n7:30,,60\n8:00,7,70\n"
    result = greenwise.json("import", sheet(text))
    assert with_traffic(result) == {"NBL": 7, "NBT": 130}
    assert "Empty cells among small counts are 0, the first at line 6, column 2" in assumed(result)


# ---- Sites and periods ----


def test_several_sites_are_listed_and_chosen(greenwise, sheet):
    name = sheet("Location,Count ID,NBT,SBT\nAsh & Elm,7,10,20\nAsh & Oak,8,30,40\nAsh,9,1,2\n")
    assert '3 sites; give --site with part of a name or its id: "Ash & Elm", "Ash & Oak"' in greenwise.error(
        "import", name
    )
    for site, vehicles in {"oak": 70, "7": 30, "ASH": 3}.items():
        assert greenwise.json("import", name, "--site", site)["vehicles"] == vehicles
    assert "several sites" in greenwise.error("import", name, "--site", "Ash &")
    assert "no site" in greenwise.error("import", name, "--site", "Pine")


def test_a_sheet_may_be_a_site(greenwise, tmp_path):
    write_xlsx(tmp_path / "c.xlsx", {"Elm": [["NBT", "SBT"], [1, 2]], "Oak": [["NBT", "SBT"], [3, 4]]})
    assert "--site can name one sheet" in greenwise.error("import", "c.xlsx")
    assert greenwise.json("import", "c.xlsx", "--site", "oak")["vehicles"] == 7


@pytest.mark.parametrize(
    ("options", "period"),
    [
        ([], ("2026-03-04", "23:30", "00:30", 320)),
        (["--date", "2026-03-04"], ("2026-03-04", "23:00", "00:00", 163)),
        (["--date", "2026-03-05"], ("2026-03-05", "00:00", "01:00", 167)),
        (["--from", "23:15"], ("2026-03-04", "23:15", "00:15", 242)),
        (["--to", "00:45"], ("2026-03-04", "23:45", "00:45", 243)),
        (
            ["--date", "2026-03-04", "--from", "11:45 pm", "--to", "00:15"],
            ("2026-03-04", "23:45", "00:15", 160),
        ),
        (["--from", "23:00", "--to", "24:00"], ("2026-03-04", "23:00", "00:00", 163)),
    ],
)
def test_periods(greenwise, sheet, options, period):
    result = greenwise.json(
        "import", sheet(table([1, 2, 80, 80, 80, 80, 3, 4], "2026-03-04 23:00")), *options
    )
    assert (result["date"], result["from"], result["to"], result["movements"]["NBT"]) == period


@pytest.mark.parametrize(
    ("start", "form", "peak"), [("23:15", "%H:%M", "23:45"), ("12:15", "%I:%M", "12:45")]
)
def test_times_alone_run_past_midnight_and_noon(greenwise, sheet, start, form, peak):
    result = greenwise.json("import", sheet(table([1, 1, 9, 9, 9, 9, 1], f"2026-03-04 {start}", form=form)))
    assert (result["date"], result["from"], result["faults"]) == (None, peak, [])


@pytest.mark.parametrize(
    "times",
    [
        "7:00,7:15,7:30,7:45,4:00,4:15,4:30,4:45",
        "7:00 AM,7:15,7:30,7:45,4:00 PM,4:15,4:30,4:45",
        "7:00 AM,:15,:30,:45,4:00 PM,:15,:30,:45",
    ],
)
def test_afternoons_on_a_twelve_hour_clock(greenwise, sheet, times):
    rows = "".join(f"{time},{10 + i},1\n" for i, time in enumerate(times.split(",")))
    result = greenwise.json("import", sheet("Time,NBT,SBT\n" + rows))
    assert (result["from"], result["profile"]) == ("16:00", [15, 16, 17, 18])


def test_an_early_morning_in_reverse_order_stays_a_morning(greenwise, sheet):
    rows = "".join(f"{hour}:00,{100 - hour},1\n" for hour in (9, 7, 6, 5))
    assert greenwise.json("import", sheet("Time,NBT,SBT\n" + rows))["from"] == "05:00"


def test_a_title_gives_the_length_of_a_count_with_no_times(greenwise, sheet):
    assert greenwise.json("import", sheet("15 Minute Counts\nNBT,SBT\n10,20\n"))["vehicles_per_hour"] == 120


@pytest.mark.parametrize(("minutes", "profile"), [(5, [180] * 4), (30, [60, 60]), (60, [60])])
def test_bins_of_other_lengths(greenwise, sheet, minutes, profile):
    assert greenwise.json("import", sheet(table([10] * 14, minutes=minutes)))["profile"] == profile


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--date", "2026-03-09"], 1, "no counts on 2026-03-09; the counts run from 2026-03-04 07:00"),
        (["--from", "07:10"], 1, "cuts the bin from 2026-03-04 07:00 to 07:15"),
        (["--from", "07:30"], 1, "does not cover the period from 2026-03-04 07:30"),
        (["--from", "03:00"], 1, "does not cover"),
        (["--date", "3/4/2026"], 2, "--date must be"),
        (["--date", "2026-02-30"], 2, "--date must be"),
        (["--from", "25:00"], 2, "--from must be"),
        (["--from", "7:00", "--to", "07:00"], 2, "the same time"),
    ],
)
def test_periods_that_cannot_be_had(greenwise, sheet, options, status, message):
    assert message in greenwise.error("import", sheet(table([10] * 5)), *options, status=status)


def test_the_hour_that_the_clocks_repeat(greenwise, sheet):
    def night(zone):
        return table([20] * 4, "2026-11-01 01:00", form="%Y-%m-%d %H:%M:%S" + zone)[len(HEADER) :]

    result = greenwise.json("import", sheet(HEADER + night("-04") + night(" -0500")), "--from", "01:00")
    assert (result["period_s"], result["movements"]["NBT"]) == (7200, 160)
    assert "clocks may have gone back" in greenwise.error("import", sheet(HEADER + night("") + night("")))


def test_times_a_moment_short_of_the_bin(greenwise, sheet):
    result = greenwise.json("import", sheet(table([10] * 4, "2026-03-04 06:59", form="%H:%M:59.87")))
    assert (result["from"], result["period_s"]) == ("07:00", 3600)


# ---- What is never guessed at ----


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


# ---- Synchro's combined file ----

NETWORK = """[Network]
RECORDNAME,DATA
Metric,0

[Links]
Link Data
RECORDNAME,INTID,NB,SB,EB,WB
Up ID,1,2,3,4,
Name,1,Ash St,Ash St,Elm Ave,
Distance,1,1000,500,800,
Speed,1,40,40,25,

[Lanes]
Lane Group Data
RECORDNAME,INTID,NBL,NBT,NBR,SBL,SBT,SBR,EBL,EBT,EBR,PED,HOLD
Dest Node,1,4,3,,,2,4,3,,2,,
Lanes,1,1,2,,,2,0,1,,0,,
Shared,1,0,0,,,2,,2,,,,
Storage,1,200,,,,,,,,,,
Phase1,1,5,2,,,6,,4,,,,
PermPhase1,1,2,,,,,,,,,,
IdealFlow,1,1800,1800,,,1800,1800,1800,,1800,,
Volume,1,100,800,,,700,60,120,,80,,
Peds,1,0,0,,,0,30,0,,0,,
PHF,1,0.8,0.8,,,0.8,0.8,0.8,,0.8,,
HeavyVehicles,1,2,10,,,0,0,5,,0,,

[Phases]
Phasing Data
RECORDNAME,INTID,D2,D4,D5,D6
BRP,1,112,212,121,122
MaxGreen,1,45,20,10,30
Yellow,1,4,3.5,4,4
AllRed,1,1,2,1,1
"""


def test_a_combined_utdf_file_states_lanes_and_timing(greenwise, sheet, tmp_path):
    result = greenwise.json("import", sheet(NETWORK), "--out", "j")
    assert result["movements"] == {"NBL": 100, "NBT": 800, "SBT": 700, "SBR": 60, "EBL": 120, "EBR": 80}
    assert (result["site"], result["heavy_vehicles"]) == ("1: Ash St & Elm Ave", 88)
    assert result["peak_hour_factor"] == pytest.approx(0.8, abs=0.002)
    junction = json.loads((tmp_path / "j/junction.json").read_text())
    legs, timing = junction["legs"], junction["timing"]
    assert {name: leg["lanes"] for name, leg in legs.items()} == {
        "south": ["L", "T", "T"],
        "north": ["T", "TR"],
        "west": ["LR"],
    }
    assert [legs["south"][key] for key in ("speed_kmh", "length_m", "left_bay_m")] == [64, 305, 61]
    assert (legs["west"]["pedestrians"], junction["saturation_flow_vph"]) == (30, 1800)
    assert [(s["green_s"], s["yellow_s"], s["all_red_s"], s["protected"]) for s in timing] == [
        (10, 4, 1, ["NBL", "NBT"]),
        (30, 4, 1, ["NBT", "SBT"]),
        (20, 3.5, 2, ["EBL"]),
    ]
    assert not any(word in assumed(result) for word in ("Timing", "Lanes", "Speed", "Saturation"))
    assert greenwise.json("run", "j", "--controller", "plan")["vehicles"]["due"] == 1860


@pytest.mark.parametrize(("stated", "bays"), [(0, (None, None)), (1, (61, 1)), (2, (61, 2)), (3, (61, 2))])
def test_synchro_says_how_many_turn_lanes_are_bays(greenwise, sheet, tmp_path, stated, bays):
    greenwise("import", sheet(NETWORK.replace("Lanes,1,1,", f"StLanes,1,{stated}\nLanes,1,2,")), "--out", "j")
    leg = json.loads((tmp_path / "j/junction.json").read_text())["legs"]["south"]
    assert (leg.get("left_bay_m"), leg.get("left_bay_lanes")) == bays


def test_faults_in_a_combined_utdf_file(greenwise, sheet):
    message = greenwise.error("import", sheet(NETWORK.replace("Volume,1,100", "Volume,1,-100")))
    assert 'line 23, column 3: "-100" is negative' in message
    result = greenwise.json("import", sheet(NETWORK.replace("Phase1,1,5,2,,,6,,4", "Phase1,1,5,2,,,6,,2")))
    assert "timing is not used" in assumed(result)
    assert "Webster" in assumed(result)
    assert "no signal" in assumed(greenwise.json("import", sheet("[Nodes]\nINTID,TYPE\n1,3\n" + NETWORK)))


# ---- The folder that `count` writes ----


def test_a_short_video_with_its_lanes(greenwise, sheet, tmp_path):
    (tmp_path / "video").mkdir()
    rows = [
        f"ash,{times},{stream},{n}\n"
        for times in ("00:00:00,00:01:00", "00:01:00,00:01:30")
        for stream, n in {
            "NB,through,car": 6,
            "NB,left,bus": 1,
            "NB,left,bicycle": 2,
            "EB,through,car": 4,
        }.items()
    ]
    sheet("site,start_time,end_time,direction,movement,class,vehicles\n" + "".join(rows), "video/counts.csv")
    lanes = [
        {"role": "entry", "direction": "NB", "index": i, "turns": turns}
        for i, turns in enumerate([{"left": 2}, {"through": 7}, {"through": 5}])
    ]
    sheet(json.dumps({"lanes": [*lanes, {"role": "exit", "direction": "EB"}]}), "video/summary.json")
    result = greenwise.json("import", "video", "--out", "j")
    assert with_traffic(result) == {"NBL": 2, "NBT": 12, "EBT": 8}
    assert (result["period_s"], result["vehicles_per_hour"], result["bicycles"]) == (90, 880, 4)
    assert "1.5 min were counted" in assumed(result)
    printed = greenwise("compare", "j", "--controller=plan", "--controller=actuated").stdout
    assert "too few cycles to rank controllers" in " ".join(printed.split())
    assert json.loads((tmp_path / "j/junction.json").read_text())["legs"]["south"]["lanes"] == ["L", "T", "T"]


# ---- The command ----


def test_the_printed_table_and_the_next_command(greenwise, sheet):
    name = sheet("Location,Ash \x1b[2J St\n" + table([100] * 4))
    lines = greenwise("import", name, "--out", "my junction").stdout.splitlines()
    assert lines[0] == "Ash [2J St, 2026-03-04, 07:00 to 08:00"
    assert lines[3].split()[:6] == ["NB", "south", "40", "400", "-", "440"]
    assert "Assumed:" in lines
    assert lines[-1].startswith("  greenwise compare 'my junction' --controller plan")
    assert "my junction" in greenwise.error("import", name, "--out", "my junction")


def test_damaged_files_never_crash(greenwise, tmp_path):
    rng = random.Random(0)
    count = Count(rng, bins=5)
    originals = [write_csv(tmp_path / "c", layout(count)).read_bytes() for layout, _, _ in LAYOUTS.values()]
    originals += [NETWORK.encode(), write_xlsx(tmp_path / "c", utdf(count)).read_bytes()] * 4
    scraps = [b"", b",", b"\n", b'"', b"-", b"0", b"99999999999", b"NB", b"Total", b"\xff", b":", b"1/2/03"]
    for original in originals * 6:
        damaged = bytearray(original)
        for _ in range(rng.randint(1, 5)):
            at = rng.randrange(min(len(damaged), rng.choice([300, 1 << 20])))
            damaged[at : at + rng.choice([0, 1, 1, 20])] = rng.choice(scraps)
        (tmp_path / "c").write_bytes(damaged)
        run = subprocess.run(
            [greenwise.program, "import", tmp_path / "c", "--json"], capture_output=True, check=False
        )
        if run.returncode:
            assert (run.returncode, run.stderr[:11], run.stderr.count(b"\n")) == (1, b"greenwise: ", 1)
        else:
            assert json.loads(run.stdout)["vehicles"] > 0


# ---- The samples ----


def test_the_windsor_sample(greenwise, data):
    path = data / "counts/windsor_totten.csv"
    result = greenwise.json("import", path, "--date", "2020-01-15", "--from", "16:00", "--to", "17:00")
    published = {"SB": (60, 1555, 13), "WB": (89, 60, 46), "NB": (92, 891, 117), "EB": (24, 62, 150)}
    assert result["vehicles"] == 3159
    assert result["movements"] == {
        b + turn: published[b][i] for b in published for i, turn in enumerate("LTR")
    }
    assert greenwise.json("import", path)["vehicles"] >= 3159


def test_the_utdf_sample(greenwise, data):
    for options in ([], ["--date", "2026-03-04", "--from", "07:00", "--to", "08:00"]):
        result = greenwise.json("import", data / "counts/utdf_invented.csv", *options)
        assert (result["date"], result["vehicles"]) == ("2026-03-04", 2921)
        assert "EBR" not in result["movements"]


@pytest.mark.parametrize("name", ["windsor_totten.csv", "utdf_invented.csv"])
def test_import_then_compare(greenwise, data, name):
    command = greenwise("import", data / "counts" / name, "--out", "j").stdout.splitlines()[-1].split()
    printed = greenwise(*command[1:], "--duration", 600, "--threads", 1).stdout
    assert all(controller in printed for controller in command[4::2])
