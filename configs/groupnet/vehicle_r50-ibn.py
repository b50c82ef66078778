_base_ = ["../_base_/models/groupnet.py", "../_base_/datasets/veri776.py", "../_base_/schedules/cosine_24e.py"]
