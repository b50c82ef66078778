Collections:
  - Name: GroupNet
    README: configs/groupnet/README.md

Models:
  - Name: vehicle_r50-ibn
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn.py
  - Name: vehicle_r50-ibn_ce-supcon
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_ce-supcon.py
  - Name: vehicle_r50-ibn_ce-triplet
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_ce-triplet.py
  - Name: vehicle_r50-ibn_fixed-1-1
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_fixed-1-1.py
  - Name: vehicle_r50-ibn_fixed-1-2
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_fixed-1-2.py
  - Name: vehicle_r50-ibn_fixed-half
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_fixed-half.py
  - Name: vehicle_r50-ibn_malw
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_malw.py
  - Name: vehicle_r50-ibn_printed
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_printed.py
  - Name: vehicle_r50-ibn_smoothing-triplet
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_smoothing-triplet.py
  - Name: vehicle_r50-ibn_vehicleid
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_vehicleid.py
  - Name: vehicle_r50-ibn_veri-wild
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50-ibn_veri-wild.py
  - Name: vehicle_r50_baseline
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50_baseline.py
  - Name: vehicle_r50_groupnet
    In Collection: GroupNet
    Config: configs/groupnet/vehicle_r50_groupnet.py
