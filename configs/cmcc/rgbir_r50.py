_base_ = ["../_base_/models/cmcc.py", "../_base_/datasets/sysu_mm01.py", "../_base_/schedules/steps_200e.py"]
