Collections:
  - Name: Custom
    README: configs/custom/README.md

Models:
  - Name: image_clip
    In Collection: Custom
    Config: configs/custom/image_clip.py
  - Name: image_dinov2
    In Collection: Custom
    Config: configs/custom/image_dinov2.py
  - Name: image_r18
    In Collection: Custom
    Config: configs/custom/image_r18.py
  - Name: rgbir_r18
    In Collection: Custom
    Config: configs/custom/rgbir_r18.py
  - Name: rgbir_r18_baseline
    In Collection: Custom
    Config: configs/custom/rgbir_r18_baseline.py
  - Name: rgbir_r18_cmcc
    In Collection: Custom
    Config: configs/custom/rgbir_r18_cmcc.py
  - Name: rgbir_r18_pef
    In Collection: Custom
    Config: configs/custom/rgbir_r18_pef.py
  - Name: text_clip
    In Collection: Custom
    Config: configs/custom/text_clip.py
  - Name: text_clip_dictionary
    In Collection: Custom
    Config: configs/custom/text_clip_dictionary.py
  - Name: text_clip_global
    In Collection: Custom
    Config: configs/custom/text_clip_global.py
  - Name: text_clip_local
    In Collection: Custom
    Config: configs/custom/text_clip_local.py
  - Name: text_clip_selection
    In Collection: Custom
    Config: configs/custom/text_clip_selection.py
