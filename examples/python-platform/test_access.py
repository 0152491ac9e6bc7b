"""Run with `python3 -m unittest`."""

import unittest

import aws_cdk as cdk
import cdk_lake_governance as lf

from app import define


class AccessTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        app = cdk.App()
        define(app)
        cls.access = lf.AccessAssertions.from_stage(app)

    def test_marketing_reads_what_was_shared(self) -> None:
        marketer = self.access.principal_named("marketer")
        marketer.can_read_only("sales.orders", columns=["id", "country", "amount"])
        marketer.can_read("finance.rates")
        marketer.cannot_read("finance.invoices")

    def test_the_us_analyst_reads_only_us_orders(self) -> None:
        self.access.principal_named("us-analyst").can_read_only("sales.orders", columns=["id", "amount"], rows="country = 'US'")

    def test_a_failed_assertion_says_why(self) -> None:
        with self.assertRaisesRegex(RuntimeError, "sensitivity=pii"):
            self.access.principal_named("marketer").can_read("sales.orders", columns=["email"])
