import math

import numpy as np

from voxweigh.profiles.fusions import capped_by_sex, validated_fusion
from voxweigh.profiles.profile import Fusion
from voxweigh.stats.fusion import PopulationCalibration


def test_a_mans_bounds_count_the_pairs_of_men_only():
    sexes = np.array(["m"] * 8 + ["f"] * 100)
    speakers = np.argwhere(sexes[:, None] == sexes)
    same = speakers[:, 0] == speakers[:, 1]
    fusion = validated_fusion(
        PopulationCalibration(np.zeros(3), np.empty((2, 0))),
        np.where(same, 20.0, -20.0),
        scores=same[:, None] * 1.0,
        speakers=speakers,
        folds=speakers % 7,
        sessions=2 * speakers + [0, 1],
        samples=speakers,
        title="test",
        highest_log10_lr=math.inf,
        sexes=sexes,
    )
    men, women = fusion.by_sex["m"], fusion.by_sex["f"]
    assert 20 < 10 ** men.bounds[0, 2] <= 28 + 1e-9 and 4000 < 10 ** women.bounds[0, 2] <= 4950
    assert (men.validations["test"].speaker_pairs, men.validations["test"].people) == (28, 8)
    assert np.array_equal(fusion.bounds, men.bounds)
    # What is validated is what a case of that sex is given.
    highest = [fusion.trials["test"].log10_lr[sexes[speakers[:, 0]] == s].max() for s in "mf"]
    assert highest == [men.bounds[0, 2], women.bounds[0, 2]]


def test_a_version_1_profile_gives_a_voice_of_unclear_sex_the_narrower_bounds():
    old = Fusion(None, np.array([[0, -2, 3.5]]), {}, {})
    limit = math.log10(28)
    assert capped_by_sex(old, {"m": 8, "f": 100}).bounds.tolist() == [[0, -limit, limit]]
    assert capped_by_sex(old, {"m": 1, "f": 100}).bounds.tolist() == [[0, -2, 3.5]]
