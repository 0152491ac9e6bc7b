"""Three accounts: sales and finance each own a domain, and marketing reads what they share."""

import aws_cdk as cdk
import cdk_lake_governance as lf
from aws_cdk import aws_iam as iam

from consumer import Consumer
from producer import Producer

SALES = cdk.Environment(account="111122223333", region="us-east-1")
FINANCE = cdk.Environment(account="222233334444", region="us-east-1")
MARKETING = cdk.Environment(account="444455556666", region="us-east-1")


def define(app: cdk.App) -> None:
    sales = Producer(app, "Sales", domain="sales", env=SALES)
    orders = sales.add_table("orders", "internal", ["id", "country", "amount"], personal=["email"])
    us_orders = lf.CellFilter(sales, "UsOrders", table=orders, rows="country = 'US'", columns=["id", "amount"])
    us_orders.grant_read(sales.add_role("us-analyst"))
    privacy_officer = sales.add_role("privacy-officer")
    orders.grant_read(privacy_officer)

    finance = Producer(app, "Finance", domain="finance", env=FINANCE)
    finance.add_table("rates", "public", ["currency", "rate"])
    finance.add_table("invoices", "internal", ["id", "total"], personal=["iban"])

    marketing = iam.AccountPrincipal(MARKETING.account)
    shares = {
        "Sales": sales.domain.share_with(marketing),
        "Finance": finance.domain.share_with(marketing, classifications=["public"]),
    }
    Consumer(app, "Marketing", shares=shares, env=MARKETING)

    guardrails = lf.AccessGuardrails(app, "Guardrails")
    guardrails.keep_in_account({"sensitivity": ["pii"]})
    guardrails.restrict_readers({"sensitivity": ["pii"]}, [privacy_officer, sales.domain.producer_role, finance.domain.producer_role])
    guardrails.require_tag("domain")
    cdk.Validations.of(app).add_plugins(lf.LakeFormationChecks(app))


if __name__ == "__main__":
    app = cdk.App()
    define(app)
    app.synth()
