_base_ = "casia_softmax.py"

model = dict(people=8631)
train_dataloader = dict(dataset=dict(data_root="vggface2/train"))
