_base_ = ["../_base_/models/hybrid_token.py", "../_base_/datasets/cuhk_pedes.py", "../_base_/schedules/clip_60e.py"]
