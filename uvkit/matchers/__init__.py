"""Strategies for comparing two faces across poses."""

from uvkit.matchers.describer import Describer
from uvkit.matchers.ostec import OSTeCMatcher
from uvkit.matchers.strategies import BlendMatcher, DirectMatcher, FrontalToProfile, ProfileToFrontal, TemplateMatcher

__all__ = [
    "BlendMatcher",
    "Describer",
    "DirectMatcher",
    "FrontalToProfile",
    "OSTeCMatcher",
    "ProfileToFrontal",
    "TemplateMatcher",
]
