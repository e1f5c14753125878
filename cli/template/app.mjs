// @ts-check
import { App, Stack } from "aws-cdk-lib";
import { Mulligan } from "mulligan";

const stack = new Stack(new App(), "Mulligan");

new Mulligan(stack, "Mulligan", {
  definitions: ["automations"],
  // alarmEmail: "you@example.com",
});
