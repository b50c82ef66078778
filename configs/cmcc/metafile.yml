Collections:
  - Name: CMCC
    README: configs/cmcc/README.md

Models:
  - Name: rgbir_r50
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50.py
  - Name: rgbir_r50_baseline
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50_baseline.py
  - Name: rgbir_r50_cmcc
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50_cmcc.py
  - Name: rgbir_r50_llcm
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50_llcm.py
  - Name: rgbir_r50_non-local
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50_non-local.py
  - Name: rgbir_r50_pef-channels
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50_pef-channels.py
  - Name: rgbir_r50_pef
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50_pef.py
  - Name: rgbir_r50_regdb
    In Collection: CMCC
    Config: configs/cmcc/rgbir_r50_regdb.py
