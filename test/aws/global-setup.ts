import { setStage } from "./rehearsal/stage.ts";

export default async function setUp({ provide }) {
  const { stage, close } = await setStage();
  provide("stage", stage);
  return close;
}
