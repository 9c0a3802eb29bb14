import { GLTFLoader } from "nicegui-scene";

export default class Head {
  async create_mesh(url, weights) {
    const { scene } = await new GLTFLoader().loadAsync(url);
    this.head = scene.getObjectByProperty("isMesh", true);
    this.pose(weights);
    return scene;
  }

  pose(weights) {
    for (const [name, weight] of Object.entries(weights)) {
      this.head.morphTargetInfluences[this.head.morphTargetDictionary[name]] = weight;
    }
  }
}
