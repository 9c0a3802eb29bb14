# The data of the shipped completers: UV sets of London's sitters and of single portraits, in `data_root`.
_base_ = "uv_set.py"

data_root = "data"
flip, match_light = _base_.flip, dict(type="MatchLight")
colours = [
    dict(type="RandomGamma", gamma_limit=(80, 170), p=0.3),  # darker skin than most of the sitters have
    dict(type="ColorJitter", brightness=(0.7, 1.25), contrast=0.1, saturation=(0.7, 1.25), hue=0.015, p=0.6),
    dict(type="ToGray", p=0.02),
]
finish = [dict(type="Recolour", augment=colours), flip]
occlusion = dict(type="RandomApply", transforms=[dict(type="RandomOcclusion")], prob=0.15)

sitters = dict(
    type="RandomChoice",
    transforms=[
        [dict(type="PhotoView"), occlusion, match_light],
        [flip, dict(type="RandomView", yaw_deg=(0, 100)), occlusion, match_light],
        [flip, dict(type="RandomView", yaw_deg=(0, 100), realistic=False)],
    ],
    prob=[0.6, 0.25, 0.15],
)
# A portrait shows the middle of the face, which only a turned view hides.
portraits = dict(
    type="RandomChoice",
    transforms=[
        [dict(type="BorrowedView"), match_light],
        [dict(type="BorrowedView", least_yaw_deg=25), occlusion, match_light],
        [dict(type="RandomView", yaw_deg=(55, 100)), match_light],
        [dict(type="RandomView", yaw_deg=(55, 100), realistic=False)],
    ],
    prob=[0.55, 0.2, 0.15, 0.1],
)
sets = dict(
    london=dict(folder="london_uv", share=0.5, pipeline=[sitters, *finish]),
    portraits=dict(
        folder="portraits_uv", hosts="london_uv", share=0.5, most_yaw_deg=22, pipeline=[flip, portraits, *finish]
    ),
)

train_dataloader = dict(batch_size=4, dataset=dict(_delete_=True, type="uv_mixture", sets=sets))
val_dataloader = dict(dataset=dict(data_root="london_uv"))
test_dataloader = dict(dataset=dict(data_root="london_uv"))
