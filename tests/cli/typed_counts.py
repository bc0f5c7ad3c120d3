"""Small typed counts, and what `import` makes of them."""

from datetime import datetime, timedelta

HEADER = "Time,NBL,NBT,SBT,SBR,EBL,EBR\n"


# A combined UTDF file.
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
