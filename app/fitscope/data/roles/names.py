"""What a column's name suggests. A name is never enough by itself: the values must agree."""

import re
from functools import lru_cache


def vocabulary(words: str) -> frozenset[str]:
    return frozenset(words.split())


IDS = vocabulary("id ids uid uuid guid pid ptid eid sid cid idcode mrn seqn gvkey permno")
SERIALS = IDS | vocabulary("no nr num number code name key")  # as in patient_no
SUBJECTS = vocabulary(
    "subject subj sujet sujeto proband patient pat pt paciente participant person individual indiv respondent "
    "volunteer user customer client member account student pupil child infant mother household hh family worker "
    "employee rater speaker listener driver donor player athlete firm company school classroom specimen "
    "animal rat mouse dog cow pig sheep horse mare rabbit chick bird fish monkey litter tree plant plot"
)
INSTITUTIONS = vocabulary("school classroom company firm account family")  # a handful of these is an ordinary category
SITES = vocabulary("site centre center clinic hospital ward village store tank cage pen lot batch device lab")
TRAITS = vocabulary("sex gender race ethnicity education religion occupation marital status region zone")
TREATMENTS = vocabulary(
    "treatment treat trt rx arm condition cond dose dosage drug diet method variety cultivar genotype intervention"
)
CLASSES = vocabulary("type class category cat group grp kind label species cluster")
CODES = (
    TREATMENTS - vocabulary("dose dosage")
    | CLASSES
    | vocabulary(
        "race ethnicity religion occupation marital status origin region district zone state country county city "
        "site centre center inst institution hospital clinic lab store shop branch dept department batch block lot "
        "expt experiment brand zip zipcode postcode code"
    )
)
AMOUNTS = vocabulary(
    "age count n total size score rating rank level grade price cost amount income weight height length area rate "
    "percent quantity qty rooms floor duration distance speed temperature temp"
)
# From coarse to fine, each with its highest value inside the unit above.
UNITS = {
    "year": (vocabulary("year yr jahr année annee año ano anno"), 0),
    "quarter": (vocabulary("quarter qtr quartal trimestre"), 4),
    "month": (vocabulary("month mon mnth mo monat mois mes"), 12),
    "week": (vocabulary("week wk woche semaine semana"), 53),
    "day": (vocabulary("day doy tag jour dia día"), 366),
    "hour": (vocabulary("hour hr stunde heure hora"), 24),
    "minute": (vocabulary("minute"), 59),
    "time": (vocabulary("time zeit temps tiempo"), 86_400),
}
CLOCKS = frozenset().union(*(words for words, _ in UNITS.values())) | vocabulary(
    "date datum fecha datetime timestamp epoch period step timestep tick season second yearmonth yyyymm yyyymmdd "
    "yearweek yearqtr ym fy cycle frame elapsed iteration"
)
SPANS = vocabulary("times days weeks months years hours minutes seconds periods steps weekday dayofweek")
PAST_EVENTS = vocabulary("birth birthday birthdate born dob built build founded established")


@lru_cache(maxsize=50_000)
def words(name: str) -> tuple[str, ...]:
    """In lower case and without digits: `PatientID_2` gives patient and id."""
    apart = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name).casefold()
    found = re.findall(r"[^\W\d_]+", apart)
    if found and found[-1].endswith("id") and found[-1][:-2] in SUBJECTS | {"row", "case", "usubj"}:
        found[-1:] = [found[-1][:-2], "id"]
    return tuple(found)


def has(name: str, among: frozenset[str]) -> bool:
    return not among.isdisjoint(words(name))


def noun(name: str) -> str:
    """What the column's values are of: patient, for `patient_no`. Empty for a bare `id`."""
    return next((word for word in reversed(words(name)) if word not in SERIALS), "")


def is_id(name: str) -> bool:
    whole = name.strip().casefold().removesuffix(".")
    return has(name, IDS) or whole in ("index", "idx", "key", "row", "rownames", "#", "no", "nr", "seqno")


def is_subject(name: str) -> bool:
    """`num_child` and `n_patient` count subjects, and do not name one."""
    return noun(name) in SUBJECTS and words(name)[0] not in ("n", "num", "number", "no", "per")


def is_attribute(name: str) -> bool:
    """Such as `arm_id` or `region`: its few values say what kind of row it is, and not whose."""
    return noun(name) in TREATMENTS | CLASSES | TRAITS


def is_clock(name: str) -> bool:
    whole = name.strip().casefold()
    is_counter = whole in ("t", "ts", "times", "days", "weeks", "months", "seconds")
    return is_counter or (has(name, CLOCKS) and not has(name, PAST_EVENTS))


def is_about_time(name: str) -> bool:
    """A clock, a part of the calendar or a length of time."""
    return is_clock(name) or has(name, CLOCKS | SPANS)


def plural(name: str) -> str:
    """What to call the groups that a column makes."""
    word = {"subj": "subject", "pat": "patient", "pt": "patient", "indiv": "individual", "hh": "household"}.get(
        noun(name), noun(name)
    )
    if len(word) < 3 or not word.isascii():
        return "subjects" if has(name, IDS) else "groups"
    irregular = {"person": "people", "child": "children", "mouse": "mice", "stratum": "strata"}
    if word in irregular or word in ("sheep", "fish") or re.search(r"[^su]s$", word):
        return irregular.get(word, word)
    return re.sub(r"(?<=[^aeiou])y$", "ie", word) + ("es" if re.search(r"(s|x|ch|sh)$", word) else "s")
