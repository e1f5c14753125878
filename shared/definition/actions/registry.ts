import type * as z from "zod";
import { copy } from "./copy.ts";
import { remove } from "./delete.ts";
import { http } from "./http.ts";
import { move } from "./move.ts";
import { set } from "./set.ts";
import { write } from "./write.ts";

export const ACTIONS = { http, set, copy, move, delete: remove, write };

export type ActionType = keyof typeof ACTIONS;
export type ActionConfigs = { [Type in ActionType]: z.output<(typeof ACTIONS)[Type]> };
export type StepAction = { [Type in ActionType]: { type: Type; config: ActionConfigs[Type] } }[ActionType];

export const ACTION_TYPES = Object.keys(ACTIONS) as ActionType[];
