Collections:
  - Name: Baseline
    README: configs/baseline/README.md

Models:
  - Name: person_r50
    In Collection: Baseline
    Config: configs/baseline/person_r50.py
  - Name: person_r50_joined
    In Collection: Baseline
    Config: configs/baseline/person_r50_joined.py
  - Name: person_r50_msmt17
    In Collection: Baseline
    Config: configs/baseline/person_r50_msmt17.py
