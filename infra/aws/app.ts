import { App, Stack, Validations } from "aws-cdk-lib";
import { Bucket } from "aws-cdk-lib/aws-s3";
import { AwsSolutionsChecks } from "cdk-nag";
import { Mulligan } from "./index.ts";

const app = new App();
const setting = (name: string): string | undefined => app.node.tryGetContext(name);
const stack = new Stack(app, setting("stack") ?? "Mulligan");

new Mulligan(stack, "Mulligan", {
  definitions: setting("definitions")?.split(","),
  vars: setting("vars"),
  buckets: setting("buckets")
    ?.split(",")
    .map((name) => Bucket.fromBucketName(stack, name, name)),
  alarmEmail: setting("alarmEmail"),
});

Validations.of(app).addPlugins(new AwsSolutionsChecks(app));
