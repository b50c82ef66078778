Collections:
  - Name: HybridToken
    README: configs/hybrid_token/README.md

Models:
  - Name: text_vit-b16
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16.py
  - Name: text_vit-b16_background
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_background.py
  - Name: text_vit-b16_centre
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_centre.py
  - Name: text_vit-b16_dictionary
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_dictionary.py
  - Name: text_vit-b16_global
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_global.py
  - Name: text_vit-b16_icfg-pedes
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_icfg-pedes.py
  - Name: text_vit-b16_local
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_local.py
  - Name: text_vit-b16_rstpreid
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_rstpreid.py
  - Name: text_vit-b16_sdm
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_sdm.py
  - Name: text_vit-b16_selection
    In Collection: HybridToken
    Config: configs/hybrid_token/text_vit-b16_selection.py
