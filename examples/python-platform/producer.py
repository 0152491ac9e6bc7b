import aws_cdk as cdk
import cdk_lake_governance as lf
from aws_cdk import aws_glue as glue
from aws_cdk import aws_iam as iam
from constructs import Construct

# LF-Tags belong to an account, so each producer makes its own from this one definition.
TAGS = {
    "domain": ["sales", "finance"],
    "sensitivity": ["unclassified", "public", "internal", "pii"],
}


class Producer(cdk.Stack):
    """A producer's account: its lake, its tags and its domain."""

    def __init__(self, scope: Construct, id: str, *, domain: str, env: cdk.Environment) -> None:
        super().__init__(scope, id, env=env)
        lf.DataLake(self, "Lake")
        self.taxonomy = lf.Taxonomy(self, "Tags", tags=TAGS)
        self.domain = lf.DataDomain(self, "Domain", name=domain, taxonomy=self.taxonomy)

    def add_role(self, name: str) -> iam.Role:
        return iam.Role(self, name, role_name=name, assumed_by=iam.AccountRootPrincipal())

    def add_table(self, name: str, sensitivity: str, columns: list[str], *, personal: list[str] | None = None) -> lf.LakeTable:
        """Adds a table of text columns, with its classification and that of its personal columns."""
        database = self.domain.databases[0]
        table = lf.LakeTable.from_table(
            glue.S3Table(
                self,
                name,
                database=database,
                table_name=name,
                storage=glue.S3TableStorage.from_bucket(self.domain.bucket),
                s3_prefix=f"{database.database_name}/{name}/",
                data_format=glue.DataFormat.PARQUET,
                columns=[glue.Column(name=column, type=glue.Schema.STRING) for column in columns + (personal or [])],
            )
        )
        self.taxonomy.assign(table, {"sensitivity": sensitivity})
        if personal:
            self.taxonomy.assign_to_columns(table, personal, {"sensitivity": "pii"})
        return table
