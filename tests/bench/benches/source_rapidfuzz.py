"""Reads a source and its quotes as JSON, and prints the median seconds that rapidfuzz takes to align them."""

import json
import statistics
import sys
import timeit

from rapidfuzz.fuzz import partial_ratio_alignment

source, quotes = json.load(sys.stdin)


def align():
    for quote in quotes:
        assert partial_ratio_alignment(quote, source).score == 100


print(statistics.median(timeit.repeat(align, number=1, repeat=11)))
