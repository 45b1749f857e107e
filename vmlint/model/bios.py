"""Firmware settings, in words that no vendor owns."""

from typing import Annotated

from msgspec import Meta, Struct

from vmlint.model.values import Auto


class Bios(Struct, frozen=True, kw_only=True):
    nps: Annotated[int, Meta(ge=0, le=4)] | Auto | None = None
    ccx_as_numa: bool | Auto | None = None
    snc: Annotated[int, Meta(ge=1, le=8)] | Auto | None = None  # nodes a socket: 1 is off
    node_interleaving: bool | Auto | None = None
    smt: bool | Auto | None = None
    virtualization: bool | Auto | None = None
