Collections:
  - Name: Custom
    README: configs/custom/README.md

Models:
  - Name: image_r18
    In Collection: Custom
    Config: configs/custom/image_r18.py
  - Name: rgbir_r18
    In Collection: Custom
    Config: configs/custom/rgbir_r18.py
  - Name: text_clip
    In Collection: Custom
    Config: configs/custom/text_clip.py
