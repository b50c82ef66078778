Collections:
  - Name: CAJ
    README: configs/caj/README.md

Models:
  - Name: rgbir_r18_caj-unit
    In Collection: CAJ
    Config: configs/caj/rgbir_r18_caj-unit.py
  - Name: rgbir_r18_caj
    In Collection: CAJ
    Config: configs/caj/rgbir_r18_caj.py
  - Name: rgbir_r18_erasing
    In Collection: CAJ
    Config: configs/caj/rgbir_r18_erasing.py
  - Name: rgbir_r18_exchange
    In Collection: CAJ
    Config: configs/caj/rgbir_r18_exchange.py
  - Name: rgbir_r50_caj
    In Collection: CAJ
    Config: configs/caj/rgbir_r50_caj.py
