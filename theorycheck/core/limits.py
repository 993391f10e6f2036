"""What the parser refuses at once, so that no claim can exhaust the machine."""

CHARACTERS = 10_000  # in one piece of text
PIECES = 200  # lets, assumptions and variables, each
NESTING = 100  # of operations in one another, through lets too
DEPTH = 3 * NESTING  # the same, with the bodies of derived words
TERMS = 20_000  # read in all, with each use of a function let counted
DIGITS = 100  # of a literal
MAGNITUDE = 10**300  # of a constant, and of its inverse
STEPS = 100_000  # a constant count or exponent; nested loops multiply
AXES = 8  # of an array
ENTRIES = 20_000_000  # of an array that a claim builds or declares
RANDOM_ROOM = 2**24  # floats held for the runs or the outcomes that are read together
ENUMERATION = 100_000  # values of a finite kind, in one `for`
OUTCOMES = 4096  # of the samples, in one exact mean
UNKNOWNS = 400  # entries that one fixed point or programme solves for
LENGTH = 10**10  # of a draw, and so of a loop in a random claim

TOO_DEEP = (f"Terms are nested more than {NESTING} deep.", "Use `sum(...)` or `iterate(...)`.")
TOO_MANY = (f"The claim unfolds to more than {TERMS:,} terms.", "Use `sum(...)` or `iterate(...)`.")
LONG_NUMBER = (
    "This number is too long, too large or too small.",
    f"A constant has at most {DIGITS} digits, and lies between 1e-300 and 1e300 in size.",
)
TOO_LONG = (
    f"This asks for more than {STEPS:,} steps.",
    "Use a smaller count or exponent, or declare it as a variable.",
)
