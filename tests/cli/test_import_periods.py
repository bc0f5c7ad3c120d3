"""How `greenwise import` chooses a site and a period."""

import pytest
from sheets import write_xlsx
from typed_counts import HEADER, table


def test_several_sites_are_listed_and_chosen(greenwise, sheet):
    name = sheet("Location,Count ID,NBT,SBT\nAsh & Elm,7,10,20\nAsh & Oak,8,30,40\nAsh,9,1,2\n")
    assert '3 sites; give --site with part of a name or its id: "Ash & Elm", "Ash & Oak"' in greenwise.error(
        "import", name
    )
    for site, vehicles in {"oak": 70, "7": 30, "ASH": 3}.items():
        assert greenwise.json("import", name, "--site", site)["vehicles"] == vehicles
    assert "several sites" in greenwise.error("import", name, "--site", "Ash &")
    assert "no site" in greenwise.error("import", name, "--site", "Pine")


@pytest.mark.parametrize("written", ["Fr\u00eane", "Fre\u0302ne"])
def test_a_site_is_found_whatever_its_accents(greenwise, sheet, written):
    name = sheet(f"Location,NBT,SBT\nOrme / {written},10,20\nOrme / Pin,30,40\n")
    for site in ("FR\u00caNE", "fre\u0302ne", "frene"):
        assert greenwise.json("import", name, "--site", site)["site"] == "Orme / Fr\u00eane"


def test_a_site_typed_in_two_cases_is_one(greenwise, sheet):
    name = sheet("Location,Time,NBT,SBT\nAsh & Elm,7:00,10,20\nASH & ELM,7:30,30,40\n")
    assert greenwise.json("import", name, "--site=ash & elm")["vehicles"] == 100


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
