#!/usr/bin/env python3
"""Fits the shipped constants, and writes devices/calibration/ and the tables of doc/accuracy.md.

It runs the fit of `gpuperf calibrate` over all devices at once. It starts from the library's starting values, and so does
not depend on the constants that it replaces.
"""

import argparse
import dataclasses
import zlib
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import calibration_policy as policy
import numpy as np
from calibration_rows import TABLES, Row, read_rows

import gpuperf as gp
from gpuperf._fit import Fit, Floats, Group, batch_of, constants_of, make_groups

ROOT = Path(__file__).resolve().parents[1]
FOLDS = 3
#: By node, and then by key below `calibration`.
Stated = dict[str, dict[str, float]]


@dataclasses.dataclass
class Ratios:
    """Predicted over measured for each row: as fitted, with its shape left out, and with its product left out."""

    rows: Sequence[Row]
    subjects: list[tuple[str, ...]]
    fitted: Floats
    shape_out: Floats
    product_out: Floats


def path_of(device: str) -> list[str]:
    chain = [gp.device(device).arch or device]
    while chain[0] in policy.BORROWS_FROM:
        chain.insert(0, policy.BORROWS_FROM[chain[0]])
    return list(dict.fromkeys(["any", *chain, device]))


def stated_for(path: Sequence[str], stated: Stated) -> dict[str, float]:
    return {key: value for node in path for key, value in stated.get(node, {}).items()}


def groups_of(rows: Sequence[Row], stated: Stated) -> list[Group]:
    seconds, weights = np.array([row.seconds for row in rows]), np.array([row.weight for row in rows])
    by_device, groups = defaultdict(list), []
    for number, row in enumerate(rows):
        by_device[row.device].append(number)
    for device, own in by_device.items():
        changes = "".join(f"calibration.{key}: {value}\n" for key, value in stated_for(path_of(device), stated).items())
        gpu = gp.device(device).derive("calibration: null").derive(changes)
        groups += make_groups(gpu, path_of(device), own, lambda some: batch_of([rows[i].problem for i in some]), seconds, weights)
    return groups


def starting_values(group: Group) -> Mapping[str, Floats]:
    model, *cases = group.subjects
    constants, chosen = constants_of()[model], stated_for(group.path, policy.CHOSEN)
    start = [chosen.get(f"{model}.{name}", value) for name, value in zip(constants.names, constants.start, strict=True)]
    return {model: np.array(start)} | {case: np.ones(len(start)) for case in cases}


def thin(fit: Fit, groups: Sequence[Group], rounds: int) -> None:
    """Down to the model's budget."""
    budget = policy.BUDGETS[fit.model]
    for count in np.geomspace(max(fit.count(), budget), budget, rounds + 1)[1:]:
        fit.prune(round(count), groups, [("any", fit.model)])
        fit.improve(6, groups, refresh=2)


def refitted(fit: Fit, groups: Sequence[Group]) -> Fit:
    """A copy that has forgotten what these groups do not support, and then chosen its constants anew."""
    other = fit.copy()
    other.forget_all_but(groups)
    other.improve(8, groups, refresh=4)
    thin(other, groups, 1)
    return other


def validate(fit: Fit, out: Ratios) -> None:
    for device in dict.fromkeys(group.path[-1] for group in fit.groups):
        if others := [group for group in fit.groups if group.path[-1] != device]:
            without = refitted(fit, others)
            for group in fit.groups:
                if group.path[-1] == device:
                    out.product_out[group.rows] = without.ratios(group)
    folds = np.array([zlib.crc32(row.shape.encode()) % FOLDS for row in out.rows])
    for fold in range(FOLDS):
        kept = [dataclasses.replace(group, weights=group.weights * (folds[group.rows] != fold)) for group in fit.groups]
        without = refitted(fit, kept)
        for group in fit.groups:
            left_out = folds[group.rows] == fold
            out.shape_out[group.rows[left_out]] = without.ratios(group)[left_out]


def fit_table(rows: Sequence[Row], stated: Stated, validates: bool) -> Ratios:
    groups = groups_of(rows, stated)
    out = Ratios(rows, [()] * len(rows), *np.full((3, len(rows)), np.nan))
    for model in dict.fromkeys(group.subjects[0] for group in groups):
        own = [group for group in groups if group.subjects[0] == model]
        fit = Fit(own, policy.width, starting_values, policy.EVIDENCE[model])
        fit.improve(30)
        if validates:
            validate(fit, out)
        thin(fit, own, 5)
        fit.improve(10)
        for group in own:
            out.fitted[group.rows] = fit.ratios(group)
            for row in group.rows:
                out.subjects[row] = group.subjects
            for node in group.path:
                for subject in group.subjects:
                    values = fit.values(group, node, subject)
                    stated.setdefault(node, {}).update({f"{subject}.{name}": value for name, value in values.items()})
        print(f"{model}: {fit.count()} constants", flush=True)
    return out
