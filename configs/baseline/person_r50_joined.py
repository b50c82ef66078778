# Trains on two sets, with their identities kept apart, and tests on a third.
_base_ = "person_r50.py"

train_dataloader = dict(
    dataset=dict(
        _delete_=True,
        type="JoinedDataset",
        datasets=[
            dict(type="MSMT17", data_root="data/MSMT17"),
            dict(type="CustomDataset", data_root="data/custom"),
        ],
    )
)
test_dataloader = dict(dataset=dict(type="Market1501", data_root="data/Market-1501-v15.09.15"))
