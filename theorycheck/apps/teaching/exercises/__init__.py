"""Exercises. Each is a `@theorem` with one of five decorators on top of it.

No exercise stores its key. A mark rests on the same searches, certificates and proofs as a check,
with a fixed seed and a fixed amount of work, so one answer always earns one mark.

false_line, needed, repair, attain, prove   the five kinds
bounds, instances, looseness                what marks a repaired bound
written_steps, small_steps                  what marks a proof
course, handout                             a file of exercises, and what students are given
sheets, typed_json, marks, gradebooks       what they hand in, what it earns, and its exports
"""

from theorycheck.apps.teaching.exercises.attain import attain
from theorycheck.apps.teaching.exercises.course import exercises
from theorycheck.apps.teaching.exercises.exercise import Exercise, Mark
from theorycheck.apps.teaching.exercises.false_line import false_line
from theorycheck.apps.teaching.exercises.needed import needed
from theorycheck.apps.teaching.exercises.prove import prove
from theorycheck.apps.teaching.exercises.repair import repair

__all__ = ["Exercise", "Mark", "attain", "exercises", "false_line", "needed", "prove", "repair"]
