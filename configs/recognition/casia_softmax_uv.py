# The paper's CASIA-sm-augUV, tested with each of its strategies.
_base_ = "casia_softmax.py"

train_dataloader = dict(dataset=dict(pipeline=[dict(type="RandomPose", prob=0.8), *_base_.pipeline]))
model = dict(
    matchers=dict(
        profile_to_frontal=dict(type="profile_to_frontal"),
        frontal_to_profile=dict(type="frontal_to_profile"),
        template=dict(type="template"),
    )
)
