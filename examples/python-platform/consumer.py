from collections.abc import Mapping

import aws_cdk as cdk
import cdk_lake_governance as lf
from aws_cdk import aws_iam as iam
from constructs import Construct


class Consumer(cdk.Stack):
    """A consumer's account: one analyst, who reads all that was shared."""

    def __init__(self, scope: Construct, id: str, *, shares: Mapping[str, lf.DataShare], env: cdk.Environment) -> None:
        super().__init__(scope, id, env=env)
        lf.DataLake(self, "Lake")
        analyst = iam.Role(self, "Analyst", role_name="marketer", assumed_by=iam.AccountRootPrincipal())
        for name, share in shares.items():
            lf.ReceivedShare(self, name, share=share).grant_read(analyst)
