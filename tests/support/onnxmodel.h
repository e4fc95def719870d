/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small ONNX models with seeded weights, for the tests in C. */
#pragma once

#include <gst/gst.h>

/* A classifier of pictures that reaches each kernel but the rare functions. */
extern const gchar onnx_classifier[];

/* The first line of @text is the shape of the input "x". Each other is a node:
 * its operator, its output, and then inputs and attributes. An input is a name,
 * "-" for none, [1,2] for integers, (0.5,2) for floats, or <8,3> for weights of
 * that shape. An attribute is axis=1, pads=[1,1] or mode=linear. The last node
 * gives the model's output. */
GBytes *onnx_model_write (const gchar *text);

/* Writes onnx_classifier into @folder, and makes it the model of @element. */
void onnx_model_give_classifier (GstElement *element, const gchar *folder);
