# The data of the shipped completers: UV sets of London's sitters and of single portraits, in `data_root`.
_base_ = "uv_set.py"

data_root = "data"
flip, match_light = _base_.flip, dict(type="MatchLight")
colours = [
    dict(type="RandomGamma", gamma_limit=(80, 190), p=0.4),  # darker skin than most of the sitters have
    dict(type="ColorJitter", brightness=(0.7, 1.25), contrast=0.1, saturation=(0.7, 1.25), hue=0.015, p=0.7),
    dict(type="ToGray", p=0.03),
]
finish = [dict(type="Recolour", augment=colours), flip]
occlusion = dict(type="RandomApply", transforms=[dict(type="RandomOcclusion")], prob=0.2)
viewed = []
for yaw_deg in ((0, 100), (55, 100)):
    views = [
        [dict(type="RandomView", yaw_deg=yaw_deg), occlusion, match_light],
        [dict(type="RandomView", yaw_deg=yaw_deg, realistic=False)],
    ]
    viewed.append([flip, dict(type="RandomChoice", transforms=views, prob=[0.75, 0.25])])
del views, yaw_deg

sitters = dict(
    type="RandomChoice", transforms=[viewed[0], [dict(type="PhotoView"), occlusion, match_light]], prob=[0.375, 0.625]
)
sets = dict(
    london=dict(folder="london_uv", share=0.6, pipeline=[sitters, *finish]),
    # A portrait shows the middle of the face, which only a turned view hides.
    portraits=dict(folder="portraits_uv", share=0.4, most_yaw_deg=22, pipeline=[*viewed[1], *finish]),
)

train_dataloader = dict(batch_size=4, dataset=dict(_delete_=True, type="uv_mixture", sets=sets))
val_dataloader = dict(dataset=dict(data_root="london_uv"))
test_dataloader = dict(dataset=dict(data_root="london_uv"))
