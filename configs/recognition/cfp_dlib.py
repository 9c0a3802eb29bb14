# `near_frontal` is the template that suited dlib best on London's training and validation people.
_base_ = "cfp.py"

model = dict(
    recogniser=dict(type="dlib"), matchers=dict(near_frontal=dict(type="template", yaws_deg=[0, 30], photo_weight=1))
)
