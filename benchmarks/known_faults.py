"""Audits old releases with publicly reported faults, each in a virtual environment of its own.

python benchmarks/known_faults.py FOLDER [WORDS]

The environments are kept in FOLDER. It needs python3.7, python3.9 and python3.11 on the PATH.
"""

import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import verifiedml as vml

ADAPTER = Path(__file__).with_name("old_release.py")
RIDGE = {"loss": "ridge"}
LOGISTIC = {"loss": "logistic", "takes_c": True}
LINEAR_SVC = {"loss": "squared_hinge", "takes_c": True, "penalised_intercept": True}
NNLS = {"loss": "ridge", "intercept": False, "penalty_factor": 0, "bounds": (0, None)}
FAULTS = [  # Python, requirements, the adapter's solver, conventions
    ("3.7", "scikit-learn==0.20.4", "RidgeCV", RIDGE),
    ("3.7", "scikit-learn==0.21.3 joblib==0.13.2", "LinearSVC", LINEAR_SVC),
    ("3.9", "scikit-learn==1.0.2 scipy<1.11 numpy<1.24", "Ridge", RIDGE | {"sparse": True}),
    ("3.9", "scikit-learn==1.1.1 scipy<1.11 numpy<1.24", "newton-cg", LOGISTIC),
    ("3.11", "scikit-learn==1.3.2 scipy<1.12", "lbfgs", LOGISTIC),
    ("3.11", "scikit-learn==1.5.2", "LinearSVC", LINEAR_SVC | {"class_weight": "balanced"}),
    ("3.11", "scipy==1.15.3", "nnls", NNLS | {"weights": False}),
    ("3.11", "scikit-learn-intelex==2025.7.0 scikit-learn<1.8", "intelex", LOGISTIC),
]


def python_with(folder, version, requirements):
    home = folder / requirements[0]
    python = home / "bin" / "python"
    if not python.exists():
        subprocess.run([f"python{version}", "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *requirements], check=True)
    return python


if __name__ == "__main__":
    for version, requirements, solver, conventions in FAULTS:
        name = f"{requirements.split()[0]} {solver}"
        if " ".join(sys.argv[2:]) not in name:
            continue
        python = python_with(Path(sys.argv[1]), version, requirements.split())
        findings = defaultdict(list)
        report = vml.audit(command=[str(python), str(ADAPTER), solver], **conventions)
        for result in report.results:
            if not result.ok:
                findings[result.verdict, result.diagnosis or result.message[:70]].append(
                    result.family
                )
        print(name, "" if findings else "passes", flush=True)
        for (verdict, cause), families in findings.items():
            print(f"  {verdict} on {', '.join(families)}: {cause}", flush=True)
