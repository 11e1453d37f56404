"""The baselines' hyperparameters, as `python -m benchmarks modes --tune` prints them."""

from benchmarks.modes.hyperparameters import Baseline

TUNED: dict[str, list[Baseline]] = {
    "point_mass": [
        Baseline("hmm", "local", "stretches", 0.1, 10.0, "action+change", "full"),
        Baseline("hmm", "global", "stretches", 0.1, 10.0, "action+change", "full"),
        Baseline("slds", "local", "stretches", 0.1, 10.0),
        Baseline("slds", "global", "stretches", 0.1, 10.0),
        Baseline("rslds", "local", "stretches", 0.1, 10.0),
        Baseline("rslds", "global", "stretches", 0.1, 10.0),
    ],
    "noisy_point_mass": [
        Baseline("hmm", "local", "stretches", 0.01, 10.0, "action+change", "full"),
        Baseline("hmm", "global", "kmeans", 0.01, 1e3, "action+change", "full"),
        Baseline("slds", "local", "kmeans", 0.3, 0.0),
        Baseline("slds", "global", "kmeans", 0.1, 0.0),
        Baseline("rslds", "local", "kmeans", 0.1, 10.0, latent=4),
        Baseline("rslds", "global", "stretches", 0.03, 0.0, latent=4),
    ],
    "lidar_racing": [
        Baseline("hmm", "local", "kmeans", 0.1, 1e40, "placeless", "diag"),
        Baseline("hmm", "global", "kmeans", 0.1, 1e40, "placeless", "diag"),
        Baseline("slds", "local", "stretches", 1.0, 1e3),
        Baseline("slds", "global", "stretches", 1.0, 1e5),
        Baseline("rslds", "local", "stretches", 1.0, 10.0, latent=8),
        Baseline("rslds", "global", "stretches", 0.03, 1e3, latent=8),
    ],
    "salamander": [
        Baseline("hmm", "local", "stretches", 0.3, 10.0, "action", "full"),
        Baseline("hmm", "global", "stretches", 0.3, 10.0, "action", "full"),
        Baseline("slds", "local", "stretches", 1.0, 1e8),
        Baseline("slds", "global", "stretches", 1.0, 1e8),
        Baseline("rslds", "local", "stretches", 1.0, 1e3),
        Baseline("rslds", "global", "kmeans", 0.3, 1e3),
    ],
    "salamander_waterline": [
        Baseline("hmm", "local", "stretches", 0.01, 1e40, "action", "full"),
        Baseline("hmm", "global", "stretches", 0.01, 10.0, "action+change", "full"),
        Baseline("slds", "local", "stretches", 1.0, 1e5),
        Baseline("slds", "global", "stretches", 1.0, 1e8),
        Baseline("rslds", "local", "kmeans", 0.3, 1e3, latent=4),
        Baseline("rslds", "global", "kmeans", 0.3, 1e3),
    ],
    "bipedal": [
        Baseline("hmm", "local", "stretches", 0.1, 1e10, "all", "full"),
        Baseline("hmm", "global", "kmeans", 0.3, 1e3, "all", "full"),
        Baseline("slds", "local", "stretches", 1.0, 10.0),
        Baseline("slds", "global", "stretches", 1.0, 1e3),
        Baseline("rslds", "local", "stretches", 0.1, 10.0, latent=4),
        Baseline("rslds", "global", "stretches", 0.3, 10.0, latent=4),
    ],
}
