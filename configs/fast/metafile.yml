Collections:
  - Name: Fast
    README: configs/fast/README.md

Models:
  - Name: market_r18
    In Collection: Fast
    Config: configs/fast/market_r18.py
  - Name: market_r18_ema
    In Collection: Fast
    Config: configs/fast/market_r18_ema.py
  - Name: market_r18_gem
    In Collection: Fast
    Config: configs/fast/market_r18_gem.py
  - Name: market_r18_long
    In Collection: Fast
    Config: configs/fast/market_r18_long.py
  - Name: market_r18_multi-similarity
    In Collection: Fast
    Config: configs/fast/market_r18_multi-similarity.py
  - Name: market_r18_short
    In Collection: Fast
    Config: configs/fast/market_r18_short.py
  - Name: market_r18_softmax
    In Collection: Fast
    Config: configs/fast/market_r18_softmax.py
  - Name: market_r18_weights-balanced
    In Collection: Fast
    Config: configs/fast/market_r18_weights-balanced.py
  - Name: market_r18_weights-fixed
    In Collection: Fast
    Config: configs/fast/market_r18_weights-fixed.py
  - Name: market_r18_weights-malw
    In Collection: Fast
    Config: configs/fast/market_r18_weights-malw.py
  - Name: market_r18_weights-printed
    In Collection: Fast
    Config: configs/fast/market_r18_weights-printed.py
