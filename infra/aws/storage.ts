import { Duration, RemovalPolicy } from "aws-cdk-lib";
import { type Attribute, AttributeType, BillingMode, ProjectionType, Table } from "aws-cdk-lib/aws-dynamodb";
import { BlockPublicAccess, Bucket, BucketEncryption } from "aws-cdk-lib/aws-s3";
import { Construct } from "constructs";
import { INDEX_KEYS, type KeyAttributes, TABLE_KEY, TIME_TO_LIVE } from "../../shared/adapters/aws/table-layout.ts";
import { acknowledge } from "./acknowledge.ts";

/** Kept when the stack is deleted, but not when its first deployment rolls back. */
export const KEEP = RemovalPolicy.RETAIN_ON_UPDATE_OR_DELETE;

/** How far back point-in-time recovery reaches. */
const RECOVERY = Duration.days(35);

export class Storage extends Construct {
  readonly table: Table;
  readonly blobs: Bucket;

  constructor(scope: Construct, id: string) {
    super(scope, id);
    this.table = new Table(this, "Table", {
      ...keySchema(TABLE_KEY),
      billingMode: BillingMode.PAY_PER_REQUEST,
      timeToLiveAttribute: TIME_TO_LIVE,
      pointInTimeRecoverySpecification: { pointInTimeRecoveryEnabled: true },
      removalPolicy: KEEP,
    });
    for (const [indexName, keys] of Object.entries(INDEX_KEYS)) {
      this.table.addGlobalSecondaryIndex({ indexName, ...keySchema(keys), projectionType: ProjectionType.KEYS_ONLY });
    }

    this.blobs = new Bucket(this, "Blobs", {
      encryption: BucketEncryption.S3_MANAGED,
      blockPublicAccess: BlockPublicAccess.BLOCK_ALL,
      enforceSSL: true,
      // A blob never expires, since its run may be held for any time. Once the engine has deleted it, it is kept
      // for as long as a restored table could refer to it.
      versioned: true,
      lifecycleRules: [{ noncurrentVersionExpiration: RECOVERY, expiredObjectDeleteMarker: true }],
      removalPolicy: KEEP,
    });
    acknowledge(this.blobs, "S1", "Only Mulligan's functions use it, and an access log would need a second bucket.");
  }
}

function keySchema({ partition, sort }: KeyAttributes): { partitionKey: Attribute; sortKey: Attribute } {
  return {
    partitionKey: { name: partition, type: AttributeType.STRING },
    sortKey: { name: sort, type: AttributeType.STRING },
  };
}
