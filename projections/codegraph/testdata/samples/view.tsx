import React from "react";

// Puts an item in.
function Add() { return <b />; }
export const Page = () => <Add />;
