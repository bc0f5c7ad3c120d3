"""The layouts and headings that `greenwise import` reads."""

import json
import random

import pytest
from sheets import LAYOUTS, LEGS, MOVES, Count, write_csv, write_xls, write_xlsx
from typed_counts import HEADER, NETWORK, assumed, table, with_traffic

# ---- Tables ----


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


def test_classes_too_far_below_their_directions_are_not_passed_over(greenwise, sheet):
    rows = [",Northbound,,Southbound,", ",Thru,,Thru,", "Time,Cars,HGV,Cars,HGV", "07:00-08:00,100,5,200,7"]
    assert greenwise.json("import", sheet("\n".join(rows)))["vehicles"] == 312
    rows[2:2] = [",veh,veh,veh,veh"] * 2
    assert "line 5: these classes are too far below" in greenwise.error("import", sheet("\n".join(rows)))


def test_wide_letters_and_digits_are_plain_ones(greenwise, sheet):
    result = greenwise.json("import", sheet("\uff2e\uff22\uff34,SBT\n\uff11\uff12,30\n"))
    assert with_traffic(result) == {"NBT": 12, "SBT": 30}
    assert "line 2" in greenwise.error("import", sheet("NBT,SBT\n12\u2074,30\n"))  # a footnote's mark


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


# ---- Synchro's combined file ----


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
