"""Hands and the face: body models of their own, which are solved after the body and then steer it."""
